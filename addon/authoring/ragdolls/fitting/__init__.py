"""Fit a ragdoll to any armature. All lengths and directions are the armature's own, at rest."""
