"""The buttons. Each one only calls a plain function."""

from pkgutil import iter_modules

from ..blender.registration import classes_in

CLASSES = classes_in(__name__, (module.name for module in iter_modules(__path__)))
