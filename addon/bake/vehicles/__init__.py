"""What a bake does for vehicles: wheels between frames, the game armature and skid marks."""
