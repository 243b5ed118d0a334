"""Enums that arrays are compared with many times a tick."""

from enum import EnumType, IntEnum


class _CodeType(EnumType):
    # NumPy asks each operand for five attributes. Python 3.11's enums refuse each in slow Python.
    __getattr__ = type.__getattribute__


class Code(IntEnum, metaclass=_CodeType):
    pass
