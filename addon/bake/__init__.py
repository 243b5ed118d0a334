"""From a recording to keys, and back to the artist's state.

`pipeline.py` runs a bake. A key is found in `local_transforms.py` (a bone's in `ragdolls.py`, a
wheel's in `vehicles/`), kept or dropped in `key_reduction.py`, and written in `keyframes.py`.
"""
