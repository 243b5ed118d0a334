"""JSON values and a list of arrays to records. Nothing but `RECORDS` is ever made."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ...algebra.arrays import Floats
from . import limits
from .encoding import DTYPES, check_depth, has_nan, named
from .limits import FileError
from .shot_schema import ENUMS, RECORDS, check_field, field_tests

_NEWER = "which this Tumble does not know. A newer one may have saved it"


class Decoder:
    def __init__(self, arrays: list[Floats], shared: list[Any]) -> None:
        """A shared record may refer only to those before it, so there can be no loop."""
        self._arrays = [(array, has_nan(array)) for array in arrays]
        self._shared: list[tuple[Any, int, int]] = []
        """Each with its number of records and its depth, which count at every use."""
        for each in shared:
            self._count = self._deepest = 0
            self._shared.append((self.decode(each), self._count, self._deepest))
        self._count = self._deepest = 0

    def decode(self, value: Any, depth: int = 0) -> Any:
        if not isinstance(value, list | dict):
            return value
        self._note(0, depth)
        match value:
            case list():
                return [self.decode(each, depth + 1) for each in value]
            case {"record": str(kind)}:
                with named(value.get("name")):
                    return self._record(kind, value, depth)
            case {"tuple": list(items)}:
                return tuple(self.decode(items, depth))
            case {"array": int(place)} if 0 <= place < len(self._arrays):
                array, is_unsound = self._arrays[place]
                if is_unsound:
                    raise FileError("an array holds NaN")
                return array
            case {"shared": int(place)} if 0 <= place < len(self._shared):
                record, count, deepest = self._shared[place]
                self._note(count, depth + deepest)
                return record
            case {"infinity": 1 | -1 as sign}:
                return sign * math.inf
            case {"number": number, "dtype": str(dtype)} if dtype in DTYPES:
                return _scalar(self.decode(number, depth + 1), dtype)
            case {"enum": str(kind), "name": str(name)}:
                if kind not in ENUMS or name not in ENUMS[kind].__members__:
                    raise FileError(f"it holds {kind[:40]}.{name[:40]}, {_NEWER}")
                return ENUMS[kind][name]
            case {"map": dict(items)}:
                return {key: self.decode(each, depth + 1) for key, each in items.items()}
        raise FileError(f"a value with the keys {list(value)[:3]} is not valid")

    def _note(self, records: int, depth: int) -> None:
        check_depth(depth)
        self._count, self._deepest = self._count + records, max(self._deepest, depth)
        if self._count > limits.RECORDS:
            raise FileError(f"it is past the limit of {limits.RECORDS:,} records")

    def _record(self, title: str, written: dict[str, Any], depth: int) -> Any:
        if (kind := RECORDS.get(title)) is None:
            raise FileError(f'it holds a "{title[:40]}", {_NEWER}')
        self._note(1, depth)
        values, known = {}, field_tests(kind)
        for name, value in written.items():
            if name in known:
                values[name] = self.decode(value, depth + 1)
                check_field(kind, name, values[name])
            elif name != "record":
                raise FileError(f'a {title} has the setting "{name[:40]}", {_NEWER}')
        try:
            return kind(**values)
        except TypeError as error:
            raise FileError(f"a {title} lacks {str(error).rpartition(': ')[2]}") from None


def _scalar(number: Any, dtype: str) -> Any:
    if isinstance(number, int | float):
        with np.errstate(all="ignore"):
            scalar = np.array(number).astype(dtype)[()]
        if scalar.item() == number:
            return scalar
    raise FileError(f"a number is not a {dtype}")
