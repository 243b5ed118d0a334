"""A ragdoll's motion as keys: on its own bones, or on the controls of its rig."""
