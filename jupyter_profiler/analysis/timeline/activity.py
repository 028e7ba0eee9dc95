"""The one row that says what a host is doing: the part of the step that each instant went to."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from ..breakdown import PARTS
from ..intervals import Intervals
from .lanes import Blocks


class Activity:
    def __init__(self, parts: Mapping[str, Intervals], waits: Intervals | None) -> None:
        """`waits` is when the host sat in a collective that another had yet to reach."""
        if waits is not None:
            talking = parts["communication"]
            parts = {**parts, "waiting": talking & waits, "communication": talking - waits}
        self._parts = [
            (number, time, np.append(0, np.cumsum(time.end - time.start)))
            for number, part in enumerate(PARTS)
            if len(time := parts[part])
        ]
        # The parts leave no gaps, so their starts and the last end are all the changes there are.
        changes = [time.start for _, time, _ in self._parts]
        changes.append(np.array([max((time.end[-1] for _, time, _ in self._parts), default=0)]))
        self._changes = np.concatenate(changes)
        self._changes.sort(kind="stable")

    def __len__(self) -> int:
        return len(self._changes)

    def merged(self, edges: np.ndarray | None) -> Blocks:
        """A stretch as long as its bin is exact; elsewhere a bin goes to the part with most of its time."""
        cuts = self._changes
        if edges is not None:
            after = np.searchsorted(cuts, edges).clip(max=len(cuts) - 1)
            before = (after - 1).clip(min=0)
            long = cuts[after] - cuts[before] >= np.append(0, np.diff(edges))
            cuts = cuts[np.union1d(after, before[long])]
        if len(cuts) < 2:
            return Blocks(*[cuts[:0]] * 4)
        spent = np.zeros((len(PARTS), len(cuts) - 1), np.int64)
        for number, time, totals in self._parts:
            spent[number] = np.diff(totals[np.searchsorted(time.start, cuts)])
        part = spent.argmax(axis=0)
        heads = np.flatnonzero(np.append(True, part[1:] != part[:-1]))
        bounds = cuts[np.append(heads, len(part))]
        return Blocks(bounds[:-1], bounds[1:], part[heads], np.diff(np.searchsorted(self._changes, bounds)))
