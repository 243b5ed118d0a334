"""Assemblies built on the world's public face."""
