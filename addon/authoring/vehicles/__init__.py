"""Make a vehicle from a model."""
