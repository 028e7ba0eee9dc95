"""Nothing runs while Python is busy between calls."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..breakdown import Breakdown
from ..intervals import Intervals
from ..job import JobHost
from ..thresholds import HOST_GAP_SHARE, LONG_GAP_NS, REGULAR_FRACTION
from ..wording import short
from .base import Finding, advice_for, cost, from_series

_ADVICE = {
    "tensorflow": "Move preprocessing into tf.data with prefetch, and run logging, metrics, checkpoints and "
    "Keras callbacks every N steps (in Keras, steps_per_execution does that).",
    "jax": "Prepare the next batch on a background thread, and read results (float(), np.asarray, print) only "
    "every N steps, so that Python runs while the device does.",
    "pytorch": "Move preprocessing into DataLoader workers, and log, evaluate or call .item() only every N steps.",
    "other": "Move that work off the training thread, or do it only every N steps.",
}


def gather(breakdown: Breakdown) -> dict[str, Any]:
    return {"long_gaps": breakdown.python_pauses, "gap_filler": _what_fills(breakdown, breakdown.long_gaps)}


def _what_fills(breakdown: Breakdown, gaps: Intervals) -> str | None:
    """The Python function or named region that covers most of the gaps, and little else."""
    trace = breakdown.trace
    events = np.flatnonzero(trace.duration >= LONG_GAP_NS // 2)
    could_name = np.array(
        [kind.category in ("python", "annotation", "runtime") for kind in trace.kinds], bool
    )
    events = events[could_name[trace.kind[events]] & breakdown.cast.loop_tracks[trace.track[events]]]
    start, duration = trace.start[events], trace.duration[events]
    inside = gaps.within(start, start + duration)
    fitting = inside >= REGULAR_FRACTION * duration
    covered = np.bincount(trace.kind[events[fitting]], inside[fitting], minlength=1)
    return trace.kinds[covered.argmax()].name.lstrip("$") if 2 * covered.max() > gaps.total else None


def judge(host: JobHost) -> Finding | None:
    # Without steps, an idle stretch may lie outside the loop; without device events, the GPU may fill it.
    can_tell = host.has_steps and not host.facts["gpu_unseen"] and host.facts["top_ops"]
    return describe(host) if can_tell and host.exceeds("long_gaps", HOST_GAP_SHARE) else None


def describe(host: JobHost) -> Finding:
    subject = host.facts["gap_filler"]
    series = "long_gaps" if host.series["long_gaps"].any() else "host"
    where = f", most in {short(subject)}" if subject else ""
    message = f"The loop spends {cost(host, series)} in Python between calls{where}."
    advice = advice_for(host, _ADVICE)
    if not subject:
        advice += " To see which function it is, capture again with the Python tracer on."
    return from_series("host_gap", host, series, subject or "Python", message, advice)
