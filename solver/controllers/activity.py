"""What a recording says that a body is doing."""

from enum import IntEnum


class State(IntEnum):
    STATIC = 0
    AWAKE = 1
    """Also whatever its animation is moving."""
    ASLEEP = 2
    ABSENT = 3
