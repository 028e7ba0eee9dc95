"""Finding the event that happens once in each turn of a loop."""

from __future__ import annotations

import re
from collections.abc import Iterator

import numpy as np

from ..traces.tables import Trace
from .thresholds import (
    LONG_GAP_NS,
    MOST_CALLS_IN_A_STEP,
    PLAIN_LOOP_REPEATS,
    REGULAR_FRACTION,
    REGULAR_TOLERANCE,
)

_TRAINING = re.compile(r"grad|backward|^Assign|Apply|train|step|update|optimizer|loss", re.I)
_EVALUATION = re.compile(r"eval|valid|val_|test|predict|log|metric|summar", re.I)
_TRIED_FOR_EACH_COUNT = 4


def find_beat(trace: Trace, events: np.ndarray, whole_steps: bool) -> np.ndarray | None:
    """The occurrences of one kind among `events`, which are in order of time.

    Layers within a step and logging across steps repeat too. The step is the shortest even repeat that trains
    (or any, if each event may be a whole step); failing that, the longest.
    """
    kinds = trace.kind[events]
    repeats = _even_repeats(kinds, trace.start[events], fewest=2 if whole_steps else 3)
    if whole_steps:
        shortest = next(repeats, None)
        return None if shortest is None else events[_with_its_update(trace, kinds, shortest, repeats)]
    longest = None
    for positions in repeats:
        if _trains(trace, kinds, positions):
            return events[positions]
        if longest is None or 2 * len(positions) <= len(longest) + 1:
            longest = positions
    if longest is None:
        return None
    if (paused := _after_pauses(trace, events)) is not None and 2 * len(paused) <= len(longest):
        return events[paused]
    # A single pass through a model repeats its layers, between ops that occur nowhere else.
    is_whole_trace = np.isin(kinds, kinds[longest[0] : longest[-1]]).all()
    return events[longest] if is_whole_trace or len(longest) >= PLAIN_LOOP_REPEATS else None


def _even_repeats(kinds: np.ndarray, times: np.ndarray, fewest: int) -> Iterator[np.ndarray]:
    """The positions of evenly spaced kinds, the most frequent first, one for each frequency."""
    counts = np.bincount(kinds)
    by_kind, ends = np.argsort(kinds, kind="stable"), np.cumsum(counts)
    for count in np.unique(counts[counts >= fewest])[::-1].tolist():
        firsts = ends[counts == count] - count
        for first in firsts[np.argsort(by_kind[firsts])][:_TRIED_FOR_EACH_COUNT].tolist():
            if is_even(by_kind[first : first + count], times):
                yield by_kind[first : first + count]
                break


def _after_pauses(trace: Trace, events: np.ndarray) -> np.ndarray | None:
    """Where the events resume after each pause, if pauses come evenly."""
    start = trace.start[events]
    ended = np.maximum.accumulate(start + trace.duration[events])
    positions = np.flatnonzero(start[1:] - ended[:-1] >= LONG_GAP_NS) + 1
    return positions if len(positions) >= 3 and is_even(positions, start) else None


def _with_its_update(
    trace: Trace, kinds: np.ndarray, shortest: np.ndarray, longer: Iterator[np.ndarray]
) -> np.ndarray:
    """A few calls that accumulate gradients, or train a critic, make one step with the call that follows."""
    for positions in longer:
        name = trace.kinds[kinds[positions[0]]].name
        is_update = _TRAINING.search(name) and not _EVALUATION.search(name)
        if is_update and 2 <= round(len(shortest) / len(positions)) <= MOST_CALLS_IN_A_STEP:
            return positions
    return shortest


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
