"""Gives each instant of one host's steps to exactly one part."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from .intervals import Intervals
from .roles import Cast, Role
from .steps import Steps, find_steps
from .thresholds import ALWAYS_SMALL, LONG_GAP_NS, SMALL_OP_NS

PARTS = {
    "input": "input wait",
    "compute": "compute",
    "communication": "communication",
    "waiting": "waiting for other hosts",
    "compile": "compilation",
    "copy": "copies",
    "dispatch": "dispatch",
    "host": "untraced host time",
}


class Breakdown:
    """`waiting` is left inside `communication` here, since telling them apart takes the other hosts."""

    def __init__(self, cast: Cast) -> None:
        self.cast = cast
        self.trace = cast.trace
        self.steps: Steps | None = find_steps(cast)
        self.edges = self.steps.edges if self.steps else cast.active_span()
        """Without steps, all from the first work to the last stands as one."""

    def time_of(self, events: np.ndarray) -> Intervals:
        return Intervals.of(self.trace, events)

    def each_step(self, time: Intervals) -> np.ndarray:
        return time.within(self.edges[:-1], self.edges[1:])

    @cached_property
    def parts(self) -> dict[str, Intervals]:
        """What is hidden behind useful work costs nothing, so earlier claims win."""
        cast = self.cast
        compute = self.time_of(cast.work)
        # Ops that run on the loop's own thread while it fetches a batch are part of the fetch.
        runs_apart = cast.uses_device or self.trace.info.framework == "jax"
        blocking, background = self._input_waits()
        host_ops = [cast.on_host(Role.ENCLOSING), *([cast.on_host(Role.COMPUTE)] if cast.uses_device else [])]
        claims = [
            # On a CPU, XLA's ops stay open while they queue behind a collective, so they do not hide it.
            *(
                [("communication", self.time_of(self.collectives))]
                if runs_apart and not cast.uses_device
                else []
            ),
            *([("compute", compute)] if runs_apart else []),
            ("compile", self.time_of(self.compilations)),
            ("input", blocking),
            ("compute", compute),
            ("communication", self.time_of(self.collectives)),
            ("copy", self.time_of(cast.anywhere(Role.COPY))),
            ("compute", self.time_of(cast.on_device(Role.ENCLOSING))),
            ("input", background),
            ("dispatch" if cast.uses_device else "compute", self.time_of(np.concatenate(host_ops))),
            ("dispatch", self.time_of(cast.calls) | self.time_of(cast.on_host(Role.FRAMEWORK))),
            ("dispatch", self.time_of(cast.on_host(Role.COMMUNICATION))),
        ]
        left = Intervals.union(self.edges[:1], self.edges[-1:])
        parts = dict.fromkeys(PARTS, Intervals(self.edges[:0], self.edges[:0]))
        for part, time in claims:
            if len(time):
                parts[part] |= time & left
                left -= time
        return {**parts, "host": left}

    @cached_property
    def long_gaps(self) -> Intervals:
        return self.parts["host"].lasting(LONG_GAP_NS)

    @cached_property
    def python_pauses(self) -> np.ndarray:
        """For each step, the time in long gaps, less what a busy machine would have put there anyway.

        The scheduler stops a loop of small ops inside ops and between them alike, so the stops that show
        inside ops tell how much to expect between them.
        """
        kinds, duration = self.trace.kind[self.cast.work], self.trace.duration[self.cast.work]
        always_small = np.bincount(kinds, duration < SMALL_OP_NS) >= ALWAYS_SMALL * np.bincount(kinds)
        small = duration[always_small[kinds]]
        stopped = small[small >= LONG_GAP_NS].sum()
        short_gaps = self.parts["host"].total - self.long_gaps.total
        expected = 0 if self.cast.uses_device else stopped * (short_gaps / max(1, small.sum() - stopped))
        return (self.each_step(self.long_gaps) * max(0, 1 - expected / max(1, self.long_gaps.total))).astype(
            int
        )

    @cached_property
    def collectives(self) -> np.ndarray:
        """Where a device does the communicating, the host's ops only launch it."""
        on_device = self.cast.on_device(Role.COMMUNICATION)
        return on_device if len(on_device) else self.cast.on_host(Role.COMMUNICATION)

    @cached_property
    def compilations(self) -> np.ndarray:
        """A call that traces or compiles is charged whole, since most of that work has no event."""
        cast, calls = self.cast, self.cast.calls
        compiles = cast.on_host(Role.COMPILE)
        start = self.trace.start[calls]
        compiling = self.time_of(compiles).within(start, start + self.trace.duration[calls]) > 0
        how = self.trace.attribute_of(calls, "tf_function_call", "text").fill_null("").dictionary_encode()
        traced = np.array([text.startswith("traced") for text in how.dictionary.to_pylist()], bool)
        return cast.outermost(np.append(calls[compiling | traced[how.indices.to_numpy()]], compiles))

    def _input_waits(self) -> tuple[Intervals, Intervals]:
        """Those that hold up the loop, and those on a thread that only prefetches for it."""
        cast, trace = self.cast, self.trace
        waits = cast.on_host(Role.INPUT)
        # TensorFlow fetches for a running function on threads of its own.
        blocks = np.array([track.thread.startswith("tf_") for track in trace.tracks], bool)
        blocking = (blocks | cast.loop_tracks)[trace.track[waits]]
        return self.time_of(waits[blocking]), self.time_of(waits[~blocking])
