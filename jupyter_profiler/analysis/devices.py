"""How busy each accelerator was."""

from __future__ import annotations

from typing import Any

import numpy as np
import pyarrow as pa

from ..traces.cache import CachedTrace
from ..traces.mapping import natural_order
from ..traces.tables import CPU, Trace
from .intervals import Intervals

DEVICE_COLUMNS = pa.schema(
    [("host", pa.string()), ("name", pa.string()), ("kernels", pa.int64())]
    + [(f"{part}_ms", pa.float64()) for part in ("busy", "idle", "compute", "communication", "copy")]
)


def cached_device_usage(source: CachedTrace) -> list[dict[str, Any]]:
    return source.value("devices", device_usage)


def device_usage(trace: Trace) -> list[dict[str, Any]]:
    """For each accelerator that did work, from its first to its last.

    Where sorts of work overlap, compute hides communication and both hide copies, so the three sum to `busy`.
    """
    names = sorted({track.device for track in trace.tracks} - {CPU}, key=natural_order)
    if not names:
        return []
    working = trace.select(kind.op is not None for kind in trace.kinds)
    work = np.array([kind.work for kind in trace.kinds])
    is_kernel = np.array([kind.category not in ("copy", "fill") for kind in trace.kinds])
    usage = []
    for name in names:
        events = working[np.array([track.device == name for track in trace.tracks])[trace.track[working]]]
        if not len(events):
            continue
        kinds = trace.kind[events]
        compute = Intervals.of(trace, events[(work == "compute")[kinds]]).total
        not_copying = Intervals.of(trace, events[(work != "copy")[kinds]]).total
        busy = Intervals.of(trace, events).total
        span = int((trace.start[events] + trace.duration[events]).max() - trace.start[events].min())
        times = {
            "busy": busy,
            "idle": span - busy,
            "compute": compute,
            "communication": not_copying - compute,
            "copy": busy - not_copying,
        }
        counts = {"name": name, "kernels": int(is_kernel[kinds].sum())}
        usage.append(counts | {f"{part}_ms": time / 1e6 for part, time in times.items()})
    return usage
