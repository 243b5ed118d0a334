"""Seat a ragdoll in a vehicle. Its pose reaches a rig's controls as a bake's does."""
