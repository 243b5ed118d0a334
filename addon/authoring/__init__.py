"""Make bodies, joints and ragdolls."""
