"""Take over Blender's own rigid bodies and constraints."""
