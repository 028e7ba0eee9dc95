"""Which event runs inside which, computed on whole columns."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

# Working on pieces of about this many events keeps temporaries small and in the processor's cache.
_PIECE = 1 << 16


class Nesting(NamedTuple):
    parent: np.ndarray
    """The last event before this one on its track that contains it, or -1."""
    depth: np.ndarray
    self_ns: np.ndarray
    """The duration less that of its children, and never below zero."""


def time_order(track: np.ndarray, start: np.ndarray, duration: np.ndarray) -> np.ndarray:
    """The order by track, then start, the longer first. Ties keep the order of the file."""
    grouped = bool((track[1:] >= track[:-1]).all())
    order = np.empty(len(track), np.int32) if grouped else np.argsort(track, kind="stable").astype(np.int32)
    for rows in track_slices(track if grouped else track[order]):
        members = rows if grouped else order[rows]
        starts = start[members]
        local = np.argsort(starts, kind="stable")
        starts = starts[local]
        ties = np.flatnonzero(starts[1:] == starts[:-1])
        if len(ties):
            tied = np.union1d(ties, ties + 1)
            local[tied] = local[tied][np.lexsort((-duration[members][local[tied]], starts[tied]))]
        order[rows] = local + rows.start if grouped else order[rows][local]
    return order


def track_slices(track: np.ndarray) -> Iterator[slice]:
    """The rows of each run of equal values."""
    if len(track):
        edges = [0, *(np.flatnonzero(track[1:] != track[:-1]) + 1).tolist(), len(track)]
        yield from (slice(first, last) for first, last in pairwise(edges))


def nest(track: np.ndarray, start: np.ndarray, duration: np.ndarray) -> Nesting:
    """For events in `time_order`. An event that only overlaps another is not inside it."""
    result = Nesting(np.empty(len(track), np.int32), np.empty(len(track), np.int32), duration.copy())
    for rows in track_slices(track):
        end = start[rows] + duration[rows]
        # An instant at the very end of an event is outside it.
        reach = end + (duration[rows] == 0)
        is_root = np.ones(len(end), bool)
        is_root[1:] = reach[1:] > np.maximum.accumulate(end)[:-1]
        # No event is inside one from before the latest root, so the track can be cut at any root.
        roots = np.flatnonzero(is_root)
        cuts = np.unique(roots[np.searchsorted(roots, np.arange(0, len(end), _PIECE), "right") - 1])
        for first, last in pairwise([*cuts.tolist(), len(end)]):
            piece = slice(rows.start + first, rows.start + last)
            parent = _parents(end[first:last], reach[first:last], is_root[first:last])
            result.parent[piece] = np.where(parent < 0, -1, parent + piece.start)
            result.depth[piece] = _depths(parent)
            inside = np.bincount(parent + 1, duration[piece], len(parent) + 1)[1:]
            result.self_ns[piece] -= np.minimum(inside, duration[piece]).astype(np.int64)
    return result


def _parents(end: np.ndarray, reach: np.ndarray, is_root: np.ndarray) -> np.ndarray:
    """Each event tries the one before it, then jumps to that one's own candidate, doubling its stride."""
    parent = np.arange(-1, len(end) - 1)
    parent[is_root] = -1
    searching = np.flatnonzero(~is_root[1:] & (end[:-1] < reach[1:])) + 1
    while len(searching):
        candidates = parent[parent[searching]]
        parent[searching] = candidates
        searching = searching[end[candidates] < reach[searching]]
    return parent


def _depths(parent: np.ndarray) -> np.ndarray:
    # The extra last slot stands for "no parent", which -1 indexes.
    ancestor = np.append(parent, -1)
    depth = (ancestor >= 0).astype(np.int32)
    while ancestor.max() >= 0:
        depth += depth[ancestor]
        ancestor = ancestor[ancestor]
    return depth[:-1]
