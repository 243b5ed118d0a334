"""Names for the kinds of array that the solver passes around."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeAlias

from numpy.typing import NDArray

# NumPy's stubs lose the element type through most arithmetic, so these only document it.
Floats: TypeAlias = NDArray[Any]
Ints: TypeAlias = NDArray[Any]
Flags: TypeAlias = NDArray[Any]

Vector: TypeAlias = Sequence[float] | Floats
"""Three numbers, as a user passes them."""
Quaternion: TypeAlias = Sequence[float] | Floats
"""(w, x, y, z), as a user passes it."""

ZERO = (0.0, 0.0, 0.0)
X = (1.0, 0.0, 0.0)
Y = (0.0, 1.0, 0.0)
Z = (0.0, 0.0, 1.0)
IDENTITY = (1.0, 0.0, 0.0, 0.0)
