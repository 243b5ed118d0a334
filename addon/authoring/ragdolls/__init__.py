"""Add, fit and edit ragdolls."""
