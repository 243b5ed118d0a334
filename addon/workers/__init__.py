"""The one launcher of background processes, and the scripts that run in them.

`launcher.py` and `simulator.py` run in Blender. The other files run in processes of their own,
which have no bpy, so they import nothing from the add-on.
"""
