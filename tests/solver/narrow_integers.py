"""Make NumPy 1 choose 32-bit integers, as it does on Windows, where Blender 4.2 to 5.0 use it."""

import numpy as np


def _is_plain(value):
    if isinstance(value, list | tuple):
        return all(map(_is_plain, value))
    return isinstance(value, int | range)


def _narrowed(function, dtype_place, source):
    """`source` picks the arguments from which the function takes its type, if it is given none."""

    def call(*arguments, **options):
        made = function(*arguments, **options)
        asked = options.get("dtype", next(iter(arguments[dtype_place:]), None))
        is_default = asked is int or (asked is None and _is_plain(arguments[source]))
        if made.dtype != np.int64 or not is_default:
            return made
        narrow = made.astype(np.int32)
        if np.array_equal(narrow, made):
            return narrow
        if asked is int:
            raise OverflowError("Python int too large to convert to C long")
        return made

    return call


def install():
    np.arange = _narrowed(np.arange, 3, slice(3))
    np.full = _narrowed(np.full, 2, slice(1, 2))
    for name in ("array", "asarray", "zeros", "ones", "empty", "fromiter"):
        setattr(np, name, _narrowed(getattr(np, name), 1, slice(1)))
