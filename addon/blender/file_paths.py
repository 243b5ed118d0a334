"""Blender's file paths."""

import os
from pathlib import Path

import bpy


def absolute_path(filepath: str | os.PathLike[str]) -> Path:
    """Always go through this. To Windows, `//out/shot` is a network share, with no file name."""
    return Path(bpy.path.abspath(os.fspath(filepath)))
