"""Say what to install if bpy does not load, before a hundred tests fail for that one reason."""

import sys

from tumble.cli import blender
from tumble.cli.errors import CommandError

if __name__ == "__main__":
    try:
        blender.require()
    except CommandError as error:
        sys.exit(str(error))
    blender.leave(0)
