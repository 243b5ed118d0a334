"""Shots and recordings on disk. docs/formats.md describes both files."""
