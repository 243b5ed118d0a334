"""Shots and recordings as files, and takes to compare and choose from."""
