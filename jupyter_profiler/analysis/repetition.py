"""Finding the event that happens once in each turn of a loop."""

from __future__ import annotations

import re

import numpy as np

from ..traces.tables import Trace
from .thresholds import PLAIN_LOOP_REPEATS, REGULAR_FRACTION, REGULAR_TOLERANCE

_TRAINING = re.compile(r"grad|backward|^Assign|Apply|train|step|update|optimizer|loss", re.I)
_TRIED_FOR_EACH_COUNT = 4


def find_beat(trace: Trace, events: np.ndarray, whole_steps: bool) -> np.ndarray | None:
    """The occurrences of one kind among `events`, which are in order of time.

    Layers within a step and logging across steps repeat too. The step is the shortest even repeat that trains
    (or any, if each event may be a whole step); failing that, the longest.
    """
    kinds, times = trace.kind[events], trace.start[events]
    counts = np.bincount(kinds, minlength=len(trace.kinds))
    first_seen = np.empty(len(trace.kinds), np.int64)
    first_seen[kinds[::-1]] = np.arange(len(kinds))[::-1]
    by_kind, ends = np.argsort(kinds, kind="stable"), np.cumsum(counts)
    longest = None
    for count in np.unique(counts[counts >= (2 if whole_steps else 3)])[::-1].tolist():
        candidates = np.flatnonzero(counts == count)
        for kind in candidates[np.argsort(first_seen[candidates])][:_TRIED_FOR_EACH_COUNT].tolist():
            positions = by_kind[ends[kind] - count : ends[kind]]
            if not is_even(positions, times):
                continue
            if whole_steps or _trains(trace, kinds, positions):
                return events[positions]
            if longest is None or 2 * count <= len(longest) + 1:
                longest = positions
            break
    if longest is None:
        return None
    # A single pass through a model repeats its layers, between ops that occur nowhere else.
    is_whole_trace = np.isin(kinds, kinds[longest[0] : longest[-1]]).all()
    return events[longest] if is_whole_trace or len(longest) >= PLAIN_LOOP_REPEATS else None


def is_even(positions: np.ndarray, times: np.ndarray) -> bool:
    """Whether these places cut most of a sequence, by events or by time, into turns of one size."""
    gaps = np.diff(positions)
    usual = np.sort(gaps)[len(gaps) // 2]
    even = np.abs(gaps - usual) <= REGULAR_TOLERANCE * usual

    def covered(turns: np.ndarray, whole: int) -> float:
        # Up to a turn is cut off at each edge of the window.
        return turns[even].sum() / max(1, turns.sum(), whole - 2 * np.median(turns))

    coverage = max(covered(gaps, len(times)), covered(np.diff(times[positions]), times[-1] - times[0]))
    return bool(min(even.mean(), coverage) >= REGULAR_FRACTION)


def _trains(trace: Trace, kinds: np.ndarray, positions: np.ndarray) -> bool:
    gaps = np.diff(positions)
    usual = np.argsort(gaps, kind="stable")[len(gaps) // 2]
    turn = np.unique(kinds[positions[usual] : positions[usual + 1]])
    return any(_TRAINING.search(trace.kinds[kind].name) for kind in turn.tolist())
