"""Find the values of a rig's controls that make Blender show the simulated pose.

Nothing here knows any rig's names, or what its constraints compute.

1. `rig` sets a pose and has Blender evaluate it.
2. `probing` nudges each control, to learn which bone of the skin it goes along with.
3. `placement` moves each control as the simulation has moved that bone, and `ik_chains` aims IK.
4. `least_squares` takes out what error is left, where placing is not enough.
5. `solve` allows more to each limb that is still off, and at last its own bones.
6. `keys` turns the values into keys.
"""
