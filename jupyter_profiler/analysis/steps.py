"""Where each training step begins and ends."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..traces.nesting import nest
from .repetition import find_beat, is_even
from .roles import Cast, Role
from .thresholds import (
    CUT_OFF_MARKER,
    MARKER_COVERAGE,
    MOST_CALLS_IN_A_STEP,
    REGULAR_FRACTION,
    REGULAR_TOLERANCE,
    RUN_AHEAD,
)

# A jitted primitive is one or two XLA ops; a step function is many.
_OPS_IN_A_REAL_FUNCTION = 3


@dataclass(frozen=True)
class Steps:
    edges: np.ndarray
    """Step i runs from edges[i] to edges[i + 1]. What lies outside them was cut off by the window."""
    source: str
    basis: str
    """What was counted, to follow "inferred from"."""

    @property
    def count(self) -> int:
        return len(self.edges) - 1

    @property
    def median_ns(self) -> float:
        return float(np.median(np.diff(self.edges)))


def find_steps(cast: Cast) -> Steps | None:
    steps = _from_markers(cast) or _from_calls(cast) or _from_loop_signs(cast)
    if steps is None:
        return _from_ops(cast)
    if cast.trace.info.framework == "jax" or (cast.uses_device and steps.source == "inferred"):
        # Calls return before their work is done, and can all be made before the first has finished.
        executed = _from_ops(cast, about=steps.count)
        if executed and executed.median_ns > RUN_AHEAD * steps.median_ns:
            return Steps(executed.edges, steps.source, executed.basis)
    return steps


def _from_markers(cast: Cast) -> Steps | None:
    trace = cast.trace
    markers = cast.on_host(Role.MARKER)
    if not len(markers):
        markers = cast.on_device(Role.MARKER)
    if not len(markers):
        return None
    tracks = trace.track[markers]
    markers = markers[tracks == np.bincount(tracks, trace.duration[markers] + 1).argmax()]
    # Markers can nest, as batches do in an epoch.
    depth = nest(trace.track[markers], trace.start[markers], trace.duration[markers]).depth
    markers = markers[depth == np.bincount(depth).argmax()]
    start, duration = trace.start[markers], trace.duration[markers]
    last_is_whole = len(markers) == 1 or (
        duration[:-1].sum() >= MARKER_COVERAGE * (start[-1] - start[0])
        and duration[-1] >= CUT_OFF_MARKER * np.median(duration[:-1])
    )
    return _steps(
        np.append(start, start[-1] + duration[-1]) if last_is_whole else start, "markers", "markers"
    )


def _from_calls(cast: Cast) -> Steps | None:
    calls = cast.calls
    primitives = cast.trace.info.framework == "jax" and len(cast.work) < _OPS_IN_A_REAL_FUNCTION * len(calls)
    beat = find_beat(
        cast.trace, calls, whole_steps=not primitives or len(np.unique(cast.trace.kind[calls])) == 1
    )
    if beat is None:
        return None
    edges, basis = cast.trace.start[beat], f"calls of {cast.function_name(beat[0])}"
    if (group := _calls_in_each_step(cast, beat)) > 1:
        edges, basis = edges[::group], f"{basis}, {group} to a step"
    elif (inner := _steps_in_each_call(cast, beat)) > 1:
        turns = np.diff(edges)[:, None] * np.arange(inner) // inner
        edges, basis = np.append(edges[:-1, None] + turns, edges[-1]), f"{basis}, each of which runs {inner}"
    return _steps(edges, "inferred", basis)


def _calls_in_each_step(cast: Cast, beat: np.ndarray) -> int:
    """More than one where several functions share a name, as lambdas do: their ops then repeat less often."""
    work = _heaviest_op(cast)
    ratio = len(beat) / max(1, len(work))
    group = round(ratio)
    if len(work) < 3 or not 2 <= group <= MOST_CALLS_IN_A_STEP or abs(ratio / group - 1) > REGULAR_TOLERANCE:
        return 1
    calls_between = np.diff(np.searchsorted(cast.trace.start[beat], np.sort(cast.trace.start[work])))
    return group if (calls_between == group).mean() >= REGULAR_FRACTION else 1


def _heaviest_op(cast: Cast) -> np.ndarray:
    kinds = cast.trace.kind[cast.work]
    return cast.work[kinds == np.bincount(kinds, cast.trace.duration[cast.work], minlength=1).argmax()]


def _steps_in_each_call(cast: Cast, beat: np.ndarray) -> int:
    """More than one for a function that loops over batches, as with Keras's steps_per_execution."""
    trace = cast.trace

    def in_each_call(events: np.ndarray) -> int:
        times, start = np.sort(trace.start[events]), trace.start[beat]
        return int(
            np.median(np.searchsorted(times, start + trace.duration[beat]) - np.searchsorted(times, start))
        )

    batches = in_each_call(cast.on_host(Role.INPUT))
    if batches < 2 or cast.name(beat[0]) == "multi_step_on_iterator":
        return batches
    return batches if in_each_call(_heaviest_op(cast)) == batches else 1


def _from_loop_signs(cast: Cast) -> Steps | None:
    """Fetching a batch and stepping an optimizer each happen once a step."""
    trace = cast.trace
    updates = trace.select(kind.name.startswith("Optimizer.step#") for kind in trace.kinds)
    ops = trace.start[cast.by_time(cast.on_host(Role.COMPUTE))]
    for events, basis in (
        (cast.on_host(Role.INPUT), "fetches of a batch"),
        (updates[trace.on_host[trace.track[updates]]], "optimizer steps"),
    ):
        edges = trace.start[cast.outermost(events)]
        if len(edges) > 1 and len(ops):
            positions = np.searchsorted(ops, edges).clip(max=len(ops) - 1)
            if np.median(np.diff(positions)) > 0 and is_even(positions, ops):
                return _steps(edges, "inferred", basis)
    return None


def _from_ops(cast: Cast, about: int | None = None) -> Steps | None:
    """`about` is the number of steps, where it is known and only their times are not."""
    work = cast.by_time(cast.work)
    if about is not None:
        counts = np.bincount(cast.trace.kind[work])[cast.trace.kind[work]]
        work = work[(counts >= REGULAR_FRACTION * about) & (counts * REGULAR_FRACTION <= about + 1)]
    beat = find_beat(cast.trace, work, whole_steps=about is not None)
    return (
        None if beat is None else _steps(cast.trace.start[beat], "inferred", "the repeating sequence of ops")
    )


def _steps(edges: np.ndarray, source: str, basis: str) -> Steps | None:
    edges = np.unique(edges)
    return Steps(edges, source, basis) if len(edges) > 1 else None
