"""Sets of time, as sorted, disjoint intervals."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..traces.tables import Trace


@dataclass(frozen=True)
class Intervals:
    start: np.ndarray
    end: np.ndarray

    @classmethod
    def union(cls, start: np.ndarray, end: np.ndarray) -> Intervals:
        lasting = end > start
        start, end = start[lasting], end[lasting]
        if (start[1:] < start[:-1]).any():
            order = np.argsort(start, kind="stable")
            start, end = start[order], end[order]
        end = np.maximum.accumulate(end)
        gap = start[1:] > end[:-1]
        return cls(np.append(start[:1], start[1:][gap]), np.append(end[:-1][gap], end[-1:]))

    @classmethod
    def of(cls, trace: Trace, events: np.ndarray) -> Intervals:
        start = trace.start[events]
        return cls.union(start, start + trace.duration[events])

    def __len__(self) -> int:
        return len(self.start)

    def __or__(self, other: Intervals) -> Intervals:
        if not len(self) or not len(other):
            return self if len(self) else other
        return Intervals.union(np.append(self.start, other.start), np.append(self.end, other.end))

    def __invert__(self) -> Intervals:
        return Intervals.union(np.append(-(2**62), self.end), np.append(self.start, 2**62))

    def lasting(self, shortest: float) -> Intervals:
        kept = self.end - self.start >= shortest
        return Intervals(self.start[kept], self.end[kept])

    def __and__(self, other: Intervals) -> Intervals:
        return ~(~self | ~other)

    def __sub__(self, other: Intervals) -> Intervals:
        return ~(~self | other) if len(self) and len(other) else self

    @property
    def total(self) -> int:
        return int((self.end - self.start).sum())

    def within(self, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        """How much of the set lies in each of these ranges."""
        return self._before(end) - self._before(start)

    def _before(self, instants: np.ndarray) -> np.ndarray:
        if not len(self):
            return np.zeros(len(instants), np.int64)
        begun = np.searchsorted(self.start, instants, "right")
        lengths = np.append(0, np.cumsum(self.end - self.start))
        return lengths[begun] - np.where(begun > 0, (self.end[begun - 1] - instants).clip(min=0), 0)
