"""Sort indices by a key, and join them into groups."""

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


@kernel
def sort(table: Table[Keyed]) -> None:
    """Shell's sort, which needs no room and is quick on what is nearly in order."""
    gap = 1
    while 9 * gap < len(table):
        gap = 3 * gap + 1
    while gap > 0:
        for start in range(gap, len(table)):
            key, item, place = table[start].key, table[start].item, start
            while place >= gap and table[place - gap].key > key:
                table[place] = table[place - gap]
                place -= gap
            table[place].key, table[place].item = key, item
        gap //= 3


@kernel
def separate_all(parents: Table[int], count: int) -> None:
    """Begin a union-find over that many."""
    parents.resize(count)
    for index in range(count):
        parents[index] = index


@inline
def find(parents: Table[int], index: int) -> int:
    """The lowest of its group."""
    while parents[index] != index:
        parents[index] = parents[parents[index]]
        index = parents[index]
    return index


@inline
def join(parents: Table[int], a: int, b: int) -> None:
    a, b = find(parents, a), find(parents, b)
    if a < b:
        parents[b] = a
    else:
        parents[a] = b
