"""Plain Python classes and functions that Numba compiles, and that also run without it.

A `value` is a small immutable type with operators, such as a vector. A `record` is a structure in
memory that Python and machine code share, and a `Table` is a growing array of either. A `kernel` is
a function over these, compiled for the one signature that its annotations give. An `entry` is a
kernel that Python calls, and a `parallel` one is a loop that a `Team` of threads shares.
"""

from .functions import entry, inline, kernel
from .layout import SHARED, value
from .parallel_for import Chunk, Team, parallel
from .providing import SWITCH, provider, wait_until_compiled
from .records import Array, Table, clone, prefetch, record
