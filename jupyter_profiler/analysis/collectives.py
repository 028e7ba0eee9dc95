"""Matching collectives across hosts, which gives both their clock offsets and who waited for whom.

A collective ends at about the same instant everywhere, and only its duration on each host says who came last.
So nothing here trusts the hosts' clocks.
"""

from __future__ import annotations

import re
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from .breakdown import Breakdown
from .intervals import Intervals

Series = Mapping[str, np.ndarray]
# These return without waiting for every host, or only queue the real collective.
_NOT_A_MEETING = re.compile(r"^c10d::|^_c10d_functional::|broadcast|bcast|:(?:send|recv)|-start", re.I)
_PROBE_LENGTH = 48
_ENDS_AGREE_NS = 20_000


def collective_columns(breakdown: Breakdown) -> dict[str, np.ndarray]:
    """A label is shared by all runs of one collective, or is unique where TensorFlow gives it keys."""
    trace = breakdown.trace
    events = breakdown.cast.by_time(breakdown.collectives)
    kinds, kind_of = np.unique(trace.kind[events], return_inverse=True)
    names = [trace.kinds[kind].name for kind in kinds.tolist()]
    label = np.array([zlib.crc32(name.encode(errors="replace")) for name in names], np.int64)[kind_of]
    kept = np.array([not _NOT_A_MEETING.search(name) for name in names], bool)[kind_of]
    group, instance = (
        trace.attribute_of(events, key, "integer").fill_null(-1).to_numpy()
        for key in ("group_key", "instance_key")
    )
    if (group >= 0).any():
        label, kept = (group << 32) + instance, kept & (group >= 0)
    start, exposed = trace.start[events[kept]], breakdown.parts["communication"]
    return {
        "collective_label": label[kept],
        "collective_start": start,
        "collective_end": start + trace.duration[events[kept]],
        "exposed_start": exposed.start,
        "exposed_end": exposed.end,
    }


@dataclass
class Meetings:
    """The collectives of one group of hosts. Rows are hosts, and columns are collectives."""

    hosts: list[int]
    offsets: list[int]
    """How far each host's clock is ahead of the first's."""
    start: np.ndarray
    end: np.ndarray
    seen: np.ndarray

    def waits(self) -> tuple[np.ndarray, np.ndarray]:
        """Until when each host only waited, and the row of the host that came last to each."""
        duration = np.where(self.seen, self.end - self.start, 2**62)
        return np.where(self.seen, self.end - duration.min(axis=0), self.start), duration.argmin(axis=0)


def match_collectives(hosts: Sequence[Series]) -> list[Meetings]:
    """Hosts that share no collective with the first, such as an evaluator, form groups of their own."""
    left = [at for at, host in enumerate(hosts) if len(host["collective_label"])]
    groups = []
    while len(left) > 1:
        # The fullest host leads, so that one with a short trace does not shorten everyone's.
        first = max(left, key=lambda at: len(hosts[at]["collective_label"]))
        lead = hosts[first]
        rows = {first: np.arange(len(lead["collective_label"]))}
        for at in left:
            if at != first and ((row := _pair(lead, hosts[at])) >= 0).any():
                rows[at] = row
        left = [at for at in left if at not in rows]
        if len(rows) == 1:
            continue
        seen = np.array(list(rows.values())) >= 0
        start, end = (
            np.array([hosts[at][column][row] for at, row in rows.items()])
            for column in ("collective_start", "collective_end")
        )
        offsets = [int(np.median((own - end[0])[its])) for own, its in zip(end, seen, strict=True)]
        # The host that came last may be the very one whose window missed a collective.
        shared = seen.sum(axis=0) >= max(2, np.median(seen.sum(axis=0)))
        groups.append(Meetings(list(rows), offsets, start[:, shared], end[:, shared], seen[:, shared]))
    return groups


def exposed_time(host: Series) -> Intervals:
    return Intervals(host["exposed_start"], host["exposed_end"])


def _pair(lead: Series, other: Series) -> np.ndarray:
    """For each of the lead's collectives, the other host's position of it, or -1."""
    ours, theirs = lead["collective_label"], other["collective_label"]
    paired = np.full(len(ours), -1)
    labels, at_ours, at_theirs = np.intersect1d(ours, theirs, return_indices=True)
    if len(np.unique(ours)) == len(ours) and len(np.unique(theirs)) == len(theirs):
        paired[at_ours] = at_theirs
        return paired
    runs = [(np.flatnonzero(ours == label), np.flatnonzero(theirs == label)) for label in labels]
    if not runs:
        return paired
    our_end, their_end = lead["collective_end"], other["collective_end"]
    mine, its = max(runs, key=lambda run: min(map(len, run)))
    offset = _offset_by_rhythm(our_end[mine], their_end[its])
    for mine, its in runs:
        # Hosts run the collectives of one label in the same order, so one shift pairs them all.
        ends = np.maximum.accumulate(our_end[mine])
        nearest = np.searchsorted(ends[:-1] + np.diff(ends) // 2, their_end[its] - offset)
        shifts, votes = np.unique(nearest - np.arange(len(its)), return_counts=True)
        target = np.arange(len(its)) + shifts[votes.argmax()]
        inside = (target >= 0) & (target < len(mine))
        paired[mine[target[inside]]] = its[inside]
    return paired


def _offset_by_rhythm(ours: np.ndarray, theirs: np.ndarray) -> int:
    """Steps vary, and all hosts feel it alike, so a stretch of end times fits best in one place."""
    length = min(len(ours), len(theirs), _PROBE_LENGTH, max(3, min(len(ours), len(theirs)) * 2 // 3))
    first = (len(theirs) - length) // 2
    differences = theirs[first : first + length] - np.lib.stride_tricks.sliding_window_view(ours, length)
    offsets = np.sort(differences, axis=1)[:, length // 2]
    misfit = np.abs(differences - offsets[:, None]).mean(axis=1)
    # Where steps are too even to tell, the windows are taken to have begun together.
    fitting = np.flatnonzero(misfit <= 1.5 * misfit.min() + _ENDS_AGREE_NS)
    return int(offsets[fitting[np.abs(fitting - first).argmin()]])
