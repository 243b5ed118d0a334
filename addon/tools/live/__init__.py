"""Simulate in the background, show the result without keys, and tell when a bake is stale."""
