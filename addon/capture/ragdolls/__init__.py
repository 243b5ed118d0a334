"""Armatures to ragdolls."""
