"""Ragdolls in each tick: Follow, Strength, and the sizing of their muscles."""
