"""Disjoint sets, for kernels."""

from __future__ import annotations

from ..compiling import Table, inline, kernel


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
