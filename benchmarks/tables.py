"""Figures as Markdown."""

from collections.abc import Sequence

NOTHING = "-"


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines) if rows else "Nothing was run."


def figure(value: float | None, scale: float = 1.0) -> str:
    """To about three digits, which is more than a repeat would share."""
    if value is None:
        return NOTHING
    value *= scale
    return f"{value:,.{0 if value >= 99.95 else 1 if value >= 9.995 else 2}f}"


def ratio(value: float | None, base: float | None) -> str:
    if not value or not base:
        return NOTHING
    return figure(value / base) if value / base >= 0.1 else f"{value / base:.3f}"


def megabytes(size: int) -> str:
    return figure(size or None, 1e-6)
