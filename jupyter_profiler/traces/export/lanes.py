"""Perfetto drops an event that overlaps another on its thread without nesting, so those get extra lanes."""

from __future__ import annotations

import numpy as np

from ..nesting import track_slices
from ..tables import Trace


def lanes_of(trace: Trace) -> tuple[np.ndarray, list[int]]:
    """Each event's lane, and each lane's track. The first lanes are the tracks themselves."""
    tracks = list(range(len(trace.tracks)))
    slot = np.zeros(len(trace.track), np.int32)
    parent, depth = trace.nesting.parent, trace.nesting.depth
    for rows in track_slices(trace.track):
        slot[rows] = _slots(parent[rows], trace.start[rows], trace.duration[rows])
    if not slot.any():
        return trace.track, tracks
    lane = trace.track.copy()
    by_depth = np.argsort(depth, kind="stable")
    for level in track_slices(depth[by_depth]):
        events = by_depth[level]
        if level.start:
            lane[events] = lane[parent[events]]
        # Parents of one depth in one lane never overlap, so their children can share the extra lanes.
        moved = events[slot[events] > 0]
        extras, number = np.unique(lane[moved].astype(np.int64) << 32 | slot[moved], return_inverse=True)
        lane[moved] = len(tracks) + number
        tracks += [tracks[origin] for origin in (extras >> 32).tolist()]
    return lane, tracks


def _slots(parent: np.ndarray, start: np.ndarray, duration: np.ndarray) -> np.ndarray:
    """Different numbers for siblings that overlap, and 0 for the rest."""
    slot = np.zeros(len(parent), np.int32)
    order = np.argsort(parent, kind="stable")
    parent, start = parent[order], start[order]
    end = start + duration[order]
    overlaps = (parent[1:] == parent[:-1]) & (start[1:] < end[:-1])
    if not overlaps.any():
        return slot
    # No sibling contains another, so they end in the order that they start, and can take turns.
    members = np.flatnonzero(np.append(False, overlaps) | np.append(overlaps, False))
    begins_chain = ~np.append(False, overlaps)[members]
    chain, first, position = (
        np.cumsum(begins_chain) - 1,
        np.flatnonzero(begins_chain),
        np.arange(len(members)),
    )
    instants, rank = np.unique(np.append(start[members], end[members]), return_inverse=True)
    starts, ends = rank.reshape(2, -1) + chain * len(instants)
    at_once = position + 1 - np.searchsorted(ends, starts, "right")
    slot[order[members]] = (position - first[chain]) % np.maximum.reduceat(at_once, first)[chain]
    return slot
