"""One host's trace, held open and arranged in lanes. Times here are on the host's own clock."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from ...traces.nesting import track_slices
from ...traces.tables import Kind, Trace
from ..breakdown import PARTS, Breakdown
from ..roles import Cast, Role, role_of
from .counters import Counter, counters_of
from .lanes import Lane, stack

_PART_OF_ROLE = {
    Role.INPUT: "input",
    Role.COMPILE: "compile",
    Role.COMPUTE: "compute",
    Role.COMMUNICATION: "communication",
    Role.COPY: "copy",
    Role.CALL: "dispatch",
    Role.ENCLOSING: "dispatch",
    Role.FRAMEWORK: "dispatch",
}
COLOURS = [*PARTS, "plumbing"]
_WORK = ("input", "compile", "compute", "communication", "copy")
_MOST_ATTRIBUTES = 200
_LONGEST_VALUE = 4000


def part_of(kind: Kind) -> str:
    """The part of a step whose colour the event takes."""
    return "input" if kind.category == "pipeline" else _PART_OF_ROLE.get(role_of(kind), "plumbing")


class OpenHost:
    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self._lanes: dict[int, list[Lane]] = {}
        self._work: dict[int, Lane] = {}
        self._found: tuple[str, np.ndarray] | None = None

    @cached_property
    def breakdown(self) -> Breakdown:
        return Breakdown(Cast(self.trace))

    @cached_property
    def tracks(self) -> dict[int, slice]:
        """The events of each track that has any."""
        return {int(self.trace.track[rows.start]): rows for rows in track_slices(self.trace.track)}

    @cached_property
    def colours(self) -> np.ndarray:
        """For each kind, its position in COLOURS."""
        return np.array([COLOURS.index(part_of(kind)) for kind in self.trace.kinds], np.int8)

    @cached_property
    def counters(self) -> list[Counter]:
        return counters_of(self.trace)

    def lanes(self, track: int) -> list[Lane]:
        if track not in self._lanes:
            trace, rows = self.trace, self.tracks[track]
            dealt = stack(trace.start[rows], trace.duration[rows], trace.nesting.depth[rows])
            self._lanes[track] = [self._lane(track, members) for members in dealt]
        return self._lanes[track]

    def work(self, track: int) -> Lane:
        """The track's outermost events that are more than plumbing."""
        if track not in self._work:
            trace, rows = self.trace, self.tracks[track]
            is_work = np.isin(COLOURS, _WORK)[self.colours]
            events = np.flatnonzero(is_work[trace.kind[rows]]).astype(np.int32)
            start = trace.start[rows][events]
            reach = np.maximum.accumulate(start + trace.duration[rows][events].clip(min=1))
            clear = np.append(True, start[1:] >= reach[:-1])[: len(events)]
            self._work[track] = self._lane(track, events[clear])
        return self._work[track]

    def folded(self, track: int) -> Lane:
        """What the track shows in a single lane. The training loop is told best by its outermost calls."""
        drives = self.breakdown.cast.loop_tracks[track] and len(self.breakdown.cast.calls)
        work = self.work(track)
        return work if len(work.members) and not drives else self.lanes(track)[0]

    def matches(self, text: str) -> np.ndarray:
        """The events whose names hold the text, in order of time."""
        if self._found is None or self._found[0] != text:
            events = self.trace.select(text.lower() in kind.name.lower() for kind in self.trace.kinds)
            self._found = text, self.breakdown.cast.by_time(events)
        return self._found[1]

    def place(self, event: int) -> tuple[int, int]:
        """The event's track and lane."""
        track = int(self.trace.track[event])
        start, member = self.trace.start[event], event - self.tracks[track].start
        lanes = enumerate(self.lanes(track))
        return track, next(number for number, lane in lanes if member in lane.touching(start, start + 1))

    def attributes(self, event: int) -> list[tuple[str, str]]:
        """As text, since JavaScript would round 64-bit ids."""
        trace, found = self.trace, []
        for table, owner in ((trace.attributes, event), (trace.kind_attributes, trace.kind[event])):
            for batch in table.to_batches():
                for at in np.flatnonzero(batch.column(0).to_numpy() == owner)[:_MOST_ATTRIBUTES].tolist():
                    key, *values = (batch[name][at].as_py() for name in ("key", "integer", "real", "text"))
                    found.append((key, next((str(value) for value in values if value is not None), "")))
        return [(key, value[:_LONGEST_VALUE]) for key, value in found[:_MOST_ATTRIBUTES]]

    def ops_within(self, start: int, end: int) -> Trace:
        """The ops that run in the range, cut to it."""
        trace = self.trace
        is_op = np.array([kind.op is not None for kind in trace.kinds], bool)
        touching = (
            (lane.touching(start, end), lane, rows)
            for track, rows in self.tracks.items()
            for lane in self.lanes(track)
        )
        pieces = [members[is_op[lane.kind[members]]] + rows.start for members, lane, rows in touching]
        events = np.sort(np.concatenate([np.empty(0, np.int32), *pieces]))
        begin = trace.start[events].clip(min=start)
        length = (trace.start[events] + trace.duration[events]).clip(max=end) - begin
        columns = trace.track[events], trace.kind[events], begin, length
        return Trace(trace.info, trace.tracks, trace.kinds, *columns).in_order()

    def _lane(self, track: int, members: np.ndarray) -> Lane:
        trace, rows = self.trace, self.tracks[track]
        return Lane(trace.start[rows], trace.duration[rows], trace.kind[rows], members)
