"""Rows of events that do not overlap, and what such a row looks like at a given resolution."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

_PIECE = 1 << 16


class Blocks(NamedTuple):
    """What is drawn. A block of several events has the kind of a long one among them."""

    start: np.ndarray
    end: np.ndarray
    kind: np.ndarray
    events: np.ndarray


@dataclass(frozen=True)
class Lane:
    """Some events of a track. The columns are the whole track's, so a lane costs four bytes an event."""

    start: np.ndarray
    duration: np.ndarray
    kind: np.ndarray
    members: np.ndarray

    def starting_before(self, instants: np.ndarray) -> np.ndarray:
        """How many of the members do."""
        return np.searchsorted(self.members, np.searchsorted(self.start, instants).astype(self.members.dtype))

    def touching(self, start: int, end: int) -> np.ndarray:
        first, last = self.starting_before(np.array([start, end]))
        return self.members[first - self._reaches(first, start) : last]

    def exactly(self, events: np.ndarray) -> Blocks:
        start = self.start[events]
        return Blocks(start, start + self.duration[events], self.kind[events], np.ones(len(events), np.int64))

    def merged(self, edges: np.ndarray, colours: np.ndarray | None = None) -> Blocks:
        """At most two blocks between each two edges, found by binary search, whatever the number of events.

        An event as long as its bin stays itself. Shorter ones join their neighbours of the same colour.
        """
        if len(self.members) < len(edges) // 8:
            # Empty bins change nothing, and a snapshot has a great many.
            after = np.searchsorted(edges, self.start[self.members], "right")
            edges = edges[
                np.unique(np.concatenate([[0, 1, len(edges)], after - 1, after]).clip(0, len(edges) - 1))
            ]
        cuts = self.starting_before(edges)
        bins = np.flatnonzero(np.diff(cuts))
        widths = np.diff(edges)
        # Only the last event to start in a bin can be longer than the bin.
        last = cuts[bins + 1] - 1
        long = last[self.duration[self.members[last]] >= widths[bins]]
        lead = cuts[:1] - self._reaches(cuts[0], edges[0])
        bounds = np.unique(np.concatenate([lead, cuts[:1], cuts[bins + 1], long]))
        first, last = bounds[:-1], bounds[1:] - 1
        if not len(first):
            return self.exactly(first)
        samples = self.members[np.stack([first, (first + last) // 2, last])]
        durations = self.duration[samples]
        start, end = self.start[samples[0]], self.start[samples[2]] + durations[2]
        kind = self.kind[samples[durations.argmax(axis=0), np.arange(len(first))]]
        count = last - first + 1

        width = widths[(np.searchsorted(edges, start, "right") - 1).clip(min=0)]
        small = (count > 1) | (end - start < width)
        joins = small[1:] & small[:-1] & (start[1:] - end[:-1] < width[1:] // 2)
        if colours is not None:
            joins &= colours[kind[1:]] == colours[kind[:-1]]
        heads = np.flatnonzero(np.append(True, ~joins))
        return Blocks(
            start[heads], np.maximum.reduceat(end, heads), kind[heads], np.add.reduceat(count, heads)
        )

    def _reaches(self, position: int, instant: int) -> int:
        """1 if the member before this position is still running at the instant."""
        before = self.members[position - 1] if position else None
        return int(before is not None and self.start[before] + self.duration[before] > instant)


def stack(start: np.ndarray, duration: np.ndarray, depth: np.ndarray) -> list[np.ndarray]:
    """One track's events, dealt into lanes: one for each depth, and more where events only overlap."""
    levels: dict[int, list[np.ndarray]] = {}
    for first in range(0, len(depth), _PIECE):
        for level, members in _grouped(depth[first : first + _PIECE]):
            levels.setdefault(level, []).append((members + first).astype(np.int32))
    return [
        lane
        for level in sorted(levels)
        for lane in _untangled(start, duration, np.concatenate(levels.pop(level)))
    ]


def _grouped(numbers: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    # numpy sorts narrow integers by radix.
    order = np.argsort(numbers.astype(np.min_scalar_type(numbers.max())), kind="stable")
    for number, (first, last) in enumerate(pairwise([0, *np.bincount(numbers).cumsum().tolist()])):
        if last > first:
            yield number, order[first:last]


def _untangled(start: np.ndarray, duration: np.ndarray, members: np.ndarray) -> list[np.ndarray]:
    """Instants count as 1 ns long, so that no two events of a lane start together."""

    def overlap(events: np.ndarray) -> bool:
        return bool((np.diff(start[events]) < duration[events[:-1]].clip(min=1)).any())

    if not any(overlap(members[first : first + _PIECE + 1]) for first in range(0, len(members), _PIECE)):
        return [members]
    begin, position = start[members], np.arange(len(members))
    reach = np.maximum.accumulate(begin + duration[members].clip(min=1))
    running = position - np.searchsorted(reach, begin, "right") + 1
    # Each tangle takes turns on as many lanes as it has events running at once.
    heads = np.flatnonzero(running == 1)
    tangle = np.cumsum(running == 1) - 1
    turn = (position - heads[tangle]) % np.maximum.reduceat(running, heads)[tangle]
    return [members[rows] for _, rows in _grouped(turn)]
