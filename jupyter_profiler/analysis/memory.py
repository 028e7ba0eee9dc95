"""Memory in use over time, and what held it at the peak."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..traces.cache import CachedTrace
from ..traces.mapping import natural_order
from ..traces.tables import ALLOCATIONS, Trace

_MOST_POINTS = 500
_UNKNOWN_OP = "(no op)"


def cached_memory(source: CachedTrace) -> list[dict[str, Any]]:
    return source.value("memory", memory_profile)


def usage_series(trace: Trace) -> list[tuple[str, str, np.ndarray, np.ndarray]]:
    """The device, the allocator, the time of each change, and the bytes in use after it."""
    return [(device, allocator, times, in_use) for device, allocator, times, in_use, _ in _allocators(trace)]


def memory_profile(trace: Trace) -> list[dict[str, Any]]:
    """For each device and allocator. `estimated` marks a trace that has sizes but no totals."""
    profiles = []
    for device, allocator, times, in_use, changes in _allocators(trace):
        peak, shown = int(in_use.argmax()), _thinned(in_use)
        until_peak = changes.slice(0, peak + 1)
        live = _totals(until_peak.filter(_still_live(until_peak)), ("op", "shape"))
        unexplained = max(0, int(in_use[peak]) - sum(block["bytes"] for block in live))
        profiles.append(
            {
                "device": device,
                "allocator": allocator,
                "peak_bytes": int(in_use[peak]),
                "peak_ns": int(times[peak]),
                "times_ns": times[shown].tolist(),
                "in_use_bytes": in_use[shown].tolist(),
                "thinned": len(shown) < len(times),
                "estimated": changes["in_use"].null_count == len(times),
                "live_at_peak": live,
                "earlier_bytes": unexplained if len(changes) else 0,
                "by_op": _totals(changes.filter(changes["bytes"].to_numpy() > 0), ("op",)),
            }
        )
    return profiles


def _allocators(trace: Trace) -> list[tuple[str, str, np.ndarray, np.ndarray, pa.Table]]:
    """Each allocator's series, and its allocations and releases: none, if only a counter was recorded."""
    found = [
        (device, allocator, changes["time_ns"].to_numpy(), _in_use(changes), changes)
        for (device, allocator), changes in split_series(trace.allocations, ("device", "allocator"))
    ]
    counters = trace.counters
    samples = counters.filter(pc.and_(pc.equal(counters["name"], "memory"), pc.is_finite(counters["value"])))
    for (device,), rows in split_series(samples, ("device",)):
        in_use = rows["value"].to_numpy().astype(np.int64)
        found.append((device, "memory", rows["time_ns"].to_numpy(), in_use, ALLOCATIONS.empty_table()))
    return sorted(found, key=lambda series: (natural_order(series[0]), series[1]))


def split_series(table: pa.Table, keys: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], pa.Table]]:
    """The rows that share each value of the keys, in time order."""
    first, group = _groups(table, keys)
    for number, row in enumerate(first.tolist()):
        rows = np.flatnonzero(group == number)
        rows = rows[np.argsort(table["time_ns"].to_numpy()[rows], kind="stable")]
        yield tuple(table[key][row].as_py() for key in keys), table.take(rows)


def _groups(table: pa.Table, keys: tuple[str, ...]) -> tuple[np.ndarray, np.ndarray]:
    """The first row of each group, and the group of each row."""
    code = np.zeros(len(table), np.int64)
    for key in keys:
        encoded = table[key].combine_chunks().dictionary_encode(null_encoding="encode")
        code = code * len(encoded.dictionary) + encoded.indices.to_numpy()
    return np.unique(code, return_index=True, return_inverse=True)[1:]


def _in_use(changes: pa.Table) -> np.ndarray:
    """The allocator's own totals, with the sizes summed wherever it gave none."""
    sizes = changes["bytes"].to_numpy()
    running = np.cumsum(sizes)
    if changes["in_use"].null_count < len(changes):
        base = pc.subtract(changes["in_use"], running)
        return running + pc.fill_null_backward(pc.fill_null_forward(base)).to_numpy()
    # A release that matches no allocation shows memory that was in use from the start.
    order, group, level = _stacks(changes)
    lowest = np.minimum.accumulate(np.minimum(level, 0) - group * len(order))
    unmatched = (level < 0) & (np.diff(lowest, prepend=0) < 0)
    return running - sizes[order[unmatched]].sum()


def _still_live(changes: pa.Table) -> np.ndarray:
    """Which rows are allocations that no later row releases."""
    order, group, level = _stacks(changes)
    level += group * 2 * len(order)
    never_lower = np.minimum.accumulate(level[::-1])[::-1] == level
    # An address holds one block, even if the release of the one before went unrecorded.
    is_last = np.append(group[1:], -1) != group
    live = np.zeros(len(order), bool)
    live[order] = np.where(changes["address"].is_valid().to_numpy()[order], is_last, never_lower)
    return live & (changes["bytes"].to_numpy() > 0)


def _stacks(changes: pa.Table) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rows by address, each one's group, and the group's allocations less releases so far.

    Old PyTorch gives no addresses. There a release is matched to the latest allocation of its size.
    """
    sizes = changes["bytes"].to_numpy()
    block = pc.coalesce(changes["address"], pa.array(-np.abs(sizes))).to_numpy()
    order = np.argsort(block, kind="stable")
    _, first, group = np.unique(block[order], return_index=True, return_inverse=True)
    steps = np.sign(sizes[order])
    level = np.cumsum(steps)
    return order, group, level - (level - steps)[first][group]


def _totals(allocations: pa.Table, keys: tuple[str, ...]) -> list[dict[str, Any]]:
    """The count and the summed bytes of each group, largest first."""
    named = pc.if_else(pc.not_equal(allocations["op"], ""), allocations["op"], None).fill_null(_UNKNOWN_OP)
    labels = pa.table({"op": named, "shape": allocations["shape"]}).select(keys)
    first, group = _groups(labels, keys)
    total = np.zeros(len(first), np.int64)
    np.add.at(total, group, allocations["bytes"].to_numpy())
    table = labels.take(first).append_column("count", [np.bincount(group)]).append_column("bytes", [total])
    return table.take(np.lexsort((first, -total))).to_pylist()


def _thinned(in_use: np.ndarray) -> np.ndarray:
    """The first and last points, and the lowest and highest of each stretch between."""
    if len(in_use) <= _MOST_POINTS:
        return np.arange(len(in_use))
    stretches = np.array_split(np.arange(len(in_use)), _MOST_POINTS // 2 - 1)
    extremes = [rows[pick(in_use[rows])] for rows in stretches for pick in (np.argmin, np.argmax)]
    return np.unique([0, *extremes, len(in_use) - 1])
