"""Shapes, their mass properties, hulls and triangle trees."""
