"""Rows as the page takes them, in nanoseconds from the run's origin.

A row's key is `activity`, `steps`, `c<counter>`, `t<track>` for a folded track, or `t<track>.<lane>`.
"""

from __future__ import annotations

import re
from typing import Any

import numpy as np

from ...errors import InputError, quoted
from ..breakdown import PARTS
from .cluster import Cluster
from .host import COLOURS, OpenHost
from .lanes import Blocks, Lane

_KEY = re.compile(r"([ct])([0-9]{1,9})(?:\.([0-9]{1,9}))?")
_LONGEST_NAME = 160


class RowWriter:
    """Writes the rows of one reply. They share `kinds`: a name, a part, and the op's name or null."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._kinds: dict[tuple[str, str, str | None], int] = {}
        self._numbers: dict[int, np.ndarray] = {}

    @property
    def kinds(self) -> list[list[str | None]]:
        return [list(kind) for kind in self._kinds]

    def row(self, host: int, key: str, edges: np.ndarray | None) -> dict[str, Any]:
        """Merged between the edges, or whole without them."""
        zero = self._cluster.zero(host)
        edges = None if edges is None else edges + zero
        if key == "activity":
            blocks = self._cluster.activity(host).merged(edges)
            names = [self._number(text.capitalize(), part, None) for part, text in PARTS.items()]
            return _packed(blocks._replace(kind=np.array(names)[blocks.kind]), zero)
        if key == "steps":
            # Here a block's kind is the number of its step.
            return _packed(_blocks(self._steps(host), edges, None), zero)
        opened = self._cluster.open(host)
        match = _KEY.fullmatch(key)
        if match and match[1] == "c" and int(match[2]) < len(opened.counters):
            times, values = opened.counters[int(match[2])].merged(edges)
            return {"gap": np.diff(times, prepend=zero).tolist(), "value": values.tolist()}
        blocks = _blocks(find_lane(opened, key)[1], edges, opened.colours)
        return _packed(blocks._replace(kind=self._renumbered(host, opened, blocks.kind)), zero)

    def _steps(self, host: int) -> Lane:
        summary = self._cluster.hosts[host]
        numbers = np.arange(len(summary.durations) if summary.has_steps else 0)
        return Lane(summary.series["edges"][:-1], summary.durations, numbers, numbers)

    def _renumbered(self, host: int, opened: OpenHost, kinds: np.ndarray) -> np.ndarray:
        if host not in self._numbers:
            self._numbers[host] = np.full(len(opened.trace.kinds), -1)
        numbers = self._numbers[host]
        for new in np.unique(kinds[numbers[kinds] < 0]).tolist():
            kind = opened.trace.kinds[new]
            numbers[new] = self._number(kind.name, COLOURS[opened.colours[new]], kind.op)
        return numbers[kinds]

    def _number(self, name: str, part: str, op: str | None) -> int:
        # An op that is named like its event is written as "", which halves the text of kernels.
        op = op and ("" if op == name else _shortened(op))
        return self._kinds.setdefault((_shortened(name), part, op), len(self._kinds))


def find_lane(host: OpenHost, key: str) -> tuple[int, Lane]:
    """The track and the lane that a key names."""
    match = _KEY.fullmatch(key)
    if match and match[1] == "t" and (track := int(match[2])) in host.tracks:
        if match[3] is None:
            return track, host.folded(track)
        if int(match[3]) < len(host.lanes(track)):
            return track, host.lanes(track)[int(match[3])]
    raise InputError(f"The timeline has no row {quoted(key)}.", "Open the run again.")


def _shortened(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else f"{name[:_LONGEST_NAME]}…"


def _blocks(lane: Lane, edges: np.ndarray | None, colours: np.ndarray | None) -> Blocks:
    return lane.exactly(lane.members) if edges is None else lane.merged(edges, colours)


def _packed(blocks: Blocks, zero: int) -> dict[str, Any]:
    """Gaps are shorter to write than starts. `events` is left out where every block is one event."""
    row = {
        "gap": (blocks.start - np.append(zero, blocks.end)[:-1]).tolist(),
        "length": (blocks.end - blocks.start).tolist(),
        "kind": blocks.kind.tolist(),
    }
    return row | {"events": blocks.events.tolist()} if (blocks.events > 1).any() else row
