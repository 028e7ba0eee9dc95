"""Each step leaves more memory in use than the last."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...units import format_bytes
from ..breakdown import Breakdown
from ..job import JobHost
from ..memory import usage_series
from ..thresholds import FEW_STEPS, GROWING_STEPS, GROWTH_BYTES, GROWTH_OF_PEAK
from .base import Finding, advice_for

_ADVICE = {
    "tensorflow": "Look for a list, dict or metric that keeps a tensor from each step, and store .numpy() "
    "values or nothing. Profile.memory() shows which ops made what is kept.",
    "pytorch": "Look for a list or running sum that keeps a tensor, and with it its graph, from each step; store "
    ".item() or .detach(). Profile.memory() shows which ops made what is kept.",
    "other": "Look for a list or cache that keeps an array from each step.",
}


def gather(breakdown: Breakdown) -> dict[str, Any]:
    growths: list[dict[str, Any]] = []
    for device, allocator, times, in_use in usage_series(breakdown.trace) if breakdown.steps else ():
        # The lowest point of a step is what it keeps; its peak also holds what it is working on.
        first = np.unique(np.searchsorted(times, breakdown.edges))
        if len(first) < FEW_STEPS:
            continue
        floors = np.minimum.reduceat(in_use[: first[-1]], first[:-1])
        changes, middle = np.diff(floors), len(floors) // 2
        growth = int(floors[-1] - floors[0])
        steady = (changes > 0).mean() >= GROWING_STEPS and 4 * (floors[-1] - floors[middle]) >= growth
        if steady and growth >= max(GROWTH_BYTES, GROWTH_OF_PEAK * in_use.max()):
            steps = int(np.searchsorted(breakdown.edges, times[first[-2]], "right")) - 1
            growths.append(
                {
                    "device": device,
                    "allocator": allocator,
                    "bytes": growth,
                    "bytes_per_step": growth / max(1, steps),
                }
            )
    return {"growth": max(growths, key=lambda growth: growth["bytes"], default=None)}


def judge(host: JobHost) -> Finding | None:
    if not (growth := host.facts["growth"]):
        return None
    message = (
        f"Memory in use on {growth['device']} grows by {format_bytes(growth['bytes_per_step'])} a step, "
        f"{format_bytes(growth['bytes'])} over this trace. It costs no time yet, but will run out."
    )
    start, end = (host.series["edges"][[0, -1]] - host.clock_offset_ns).tolist()
    return Finding(
        "memory_growth", growth["allocator"], 0.0, message, advice_for(host, _ADVICE), (start, end), growth
    )
