"""Adapters over bpy: actions, meshes, matrices, units, evaluated geometry and 2D outlines."""
