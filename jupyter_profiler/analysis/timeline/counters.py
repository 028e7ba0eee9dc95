"""Values that change over time, memory in use among them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from ...traces.tables import Trace
from ..memory import split_series, usage_series


class Counter(NamedTuple):
    device: str
    name: str
    in_bytes: bool
    times: np.ndarray
    values: np.ndarray

    def merged(self, edges: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
        """Each bin's highest value and its last, so that no peak is lost; and the value on entering."""
        if edges is None:
            return self.times, self.values
        cuts = np.searchsorted(self.times, edges)
        bounds = np.union1d(cuts, [max(cuts[0] - 1, 0)])
        if len(bounds) < 2:
            return self.times[:0], self.values[:0]
        first, last = bounds[:-1], bounds[1:] - 1
        highest = np.maximum.reduceat(self.values[: bounds[-1]], first)
        kept = np.column_stack([np.ones(len(first), bool), highest != self.values[last]])
        times = np.column_stack([self.times[first], self.times[last]])
        return times[kept], np.column_stack([highest, self.values[last]])[kept]


def counters_of(trace: Trace) -> list[Counter]:
    found = [
        Counter(device, "Memory" if allocator == "memory" else f"Memory ({allocator})", True, times, in_use)
        for device, allocator, times, in_use in usage_series(trace)
    ]
    table = trace.counters
    others = table.filter(pc.and_(pc.not_equal(table["name"], "memory"), pc.is_finite(table["value"])))
    return found + [
        Counter(device, name, False, rows["time_ns"].to_numpy(), rows["value"].to_numpy())
        for (device, name), rows in split_series(others, ("device", "name"))
    ]
