"""A chassis and its wheels to a vehicle."""
