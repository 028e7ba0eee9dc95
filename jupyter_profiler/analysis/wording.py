"""Small helpers for sentences."""

from __future__ import annotations

from collections.abc import Sequence

_MOST_NAMED = 3
_LONGEST_NAME = 80


def listed(names: Sequence[str]) -> str:
    more = len(names) - _MOST_NAMED
    shown = [*names[:_MOST_NAMED], *([f"{more:,} more"] if more > 0 else [])]
    return " and ".join([", ".join(shown[:-1]), shown[-1]]) if len(shown) > 1 else shown[0]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def time_text(ns: float) -> str:
    size, unit = next((pair for pair in ((1e9, "s"), (1e6, "ms")) if abs(ns) >= pair[0]), (1e3, "µs"))
    return f"{ns / size:,.0f} {unit}" if abs(ns) >= 100 * size else f"{ns / size:.3g} {unit}"


def short(name: str) -> str:
    """C++ kernel names run to thousands of characters."""
    return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 21]}…{name[-20:]}"
