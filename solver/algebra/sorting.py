"""Sort indices by a key."""

from __future__ import annotations

from ..compiling import Table, inline, kernel, record


@record
class Keyed:
    key: int
    item: int


@kernel
def add_keyed(table: Table[Keyed], key: int, item: int) -> None:
    added = table.append()
    added.key, added.item = key, item


@inline
def _sort_range(table: Table[Keyed], first: int, end: int) -> None:
    """Shell's sort, which needs no room and is quick on what is nearly in order."""
    gap = 1
    while 9 * gap < end - first:
        gap = 3 * gap + 1
    while gap > 0:
        for start in range(first + gap, end):
            key, item, place = table[start].key, table[start].item, start
            while place >= first + gap and table[place - gap].key > key:
                table[place] = table[place - gap]
                place -= gap
            table[place].key, table[place].item = key, item
        gap //= 3


@kernel
def sort(table: Table[Keyed]) -> None:
    _sort_range(table, 0, len(table))


@record
class Sorter:
    copy: Table[Keyed]
    ends: Table[int]


@kernel
def sort_many(table: Table[Keyed], sorter: Sorter) -> None:
    """First into as many buckets as there are keys."""
    copy, ends, low, high, is_sorted = sorter.copy, sorter.ends, 1 << 62, -1, True
    for index in range(len(table)):
        is_sorted &= table[index].key >= high
        low, high = min(low, table[index].key), max(high, table[index].key)
    if is_sorted:
        return
    density = (len(table) - 1) / (high - low)
    copy.resize(len(table))
    ends.resize(len(table) + 1)
    for index in range(len(ends)):
        ends[index] = 0
    for index in range(len(table)):
        copy[index] = table[index]
        ends[int((table[index].key - low) * density) + 1] += 1
    for index in range(1, len(ends)):
        ends[index] += ends[index - 1]
    for index in range(len(copy)):
        bucket = int((copy[index].key - low) * density)
        table[ends[bucket]] = copy[index]
        ends[bucket] += 1
    for bucket in range(len(table)):
        _sort_range(table, ends[bucket - 1], ends[bucket])
