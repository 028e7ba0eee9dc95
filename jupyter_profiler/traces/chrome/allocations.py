"""Memory events, which PyTorch and PaddlePaddle write alike."""

from __future__ import annotations

import numpy as np
import pyarrow as pa

from ..nesting import nest, time_order
from ..tables import Trace
from .phases import note_left_out
from .records import Heading, Records


def is_allocation(heading: Heading) -> bool:
    return heading.name == "[memory]" and heading.phase == "i"


def sized_allocations(records: Records, size_key: str, notes: list[str]) -> np.ndarray:
    """The records, in order of time."""
    rows = records.where(is_allocation)
    rows = rows[records.has_time[rows]]
    sized = records.values(rows, size_key, "integer").is_valid().to_numpy(zero_copy_only=False)
    note_left_out(notes, int((~sized).sum()), "memory event", "with no size")
    return rows[sized][np.argsort(records.time[rows[sized]], kind="stable")]


def enclosing_ops(
    records: Records, rows: np.ndarray, trace: Trace, track_of: dict[tuple[str, str], int]
) -> pa.Array:
    """For each of the instant records `rows`, the innermost op that was running on its thread, or null."""
    tracks = np.array([track_of.get((h.pid, h.tid), -1) for h in records.headings], np.int32)
    ops = trace.select(kind.op is not None for kind in trace.kinds)
    track = np.r_[trace.track[ops], tracks[records.heading[rows]]]
    start = np.r_[trace.start[ops], records.time[rows]]
    # A clock that ticks in microseconds often puts an allocation at the very end of its op.
    duration = np.r_[trace.duration[ops] + 1, np.zeros(len(rows), np.int64)]
    order = time_order(track, start, duration)
    parent = np.empty(len(order), np.int64)
    parent[order] = np.append(order, -1)[nest(track[order], start[order], duration[order]).parent]
    parent = parent[len(ops) :]
    kind = np.append(trace.kind[ops], 0)[parent]
    return pa.array([kind.op for kind in trace.kinds], pa.string()).take(pa.array(kind, mask=parent < 0))
