"""One host reduced to what the report needs, small enough to hold a thousand of."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from ..traces.cache import CachedTrace
from ..traces.tables import Trace
from .breakdown import Breakdown
from .collectives import collective_columns
from .devices import device_usage
from .findings import gather_evidence
from .ops import op_totals
from .roles import Cast

_TOP_OPS = 30
_GPU_SIGN = re.compile(r"^(?:cu|cuda|hip)[A-Z]|\bGPU\b|GPUDevice|gpu_private")


@dataclass
class Summary:
    facts: dict[str, Any]
    series: dict[str, np.ndarray]
    """Whole numbers: `edges`; a time for each step under each part's name; and the collectives."""


def cached_summary(source: CachedTrace) -> Summary:
    table = source.table("summary", lambda trace: summarize(Breakdown(Cast(trace))))
    series = {name: table[name][0].values.to_numpy() for name in table.column_names if name != "facts"}
    return Summary(json.loads(table["facts"][0].as_py()), series)


def summarize(breakdown: Breakdown) -> pa.Table:
    trace, steps = breakdown.trace, breakdown.steps
    evidence, series = gather_evidence(breakdown)
    series |= {part: breakdown.each_step(time) for part, time in breakdown.parts.items()}
    series |= {"edges": breakdown.edges, **collective_columns(breakdown)}
    facts = {
        "steps": steps and {"source": steps.source, "basis": steps.basis},
        "span_ns": trace.span_ns,
        "events": len(trace.kind),
        "devices": device_usage(trace),
        "gpu_unseen": _uses_a_gpu_unseen(breakdown.cast),
        "group_size": _group_size(trace),
        "top_ops": _top_ops(breakdown),
        **evidence,
    }
    lists = {
        name: pa.ListArray.from_arrays([0, len(values)], values.astype(np.int64))
        for name, values in series.items()
    }
    return pa.table({"facts": [json.dumps(facts)], **lists})


def _top_ops(breakdown: Breakdown) -> dict[str, float]:
    """Nanoseconds a step, for the ops that compute longest."""
    totals = op_totals(breakdown.trace, breakdown.edges[[0, -1]], breakdown.cast.work)
    top: dict[str, float] = {}
    for row in totals.sort_by([("self", "descending")]).slice(0, _TOP_OPS).to_pylist():
        top[row["name"]] = top.get(row["name"], 0) + row["self"] / (len(breakdown.edges) - 1)
    return top


def _group_size(trace: Trace) -> int | None:
    """How many hosts TensorFlow's collectives span. Each device of a host is a member of the group."""
    sizes = trace.attribute("group_size")["integer"].drop_null().to_numpy()
    devices = len({track.device for track in trace.tracks}) - 1
    return int(sizes.max()) // max(1, devices, len(trace.info.devices)) if len(sizes) else None


def _uses_a_gpu_unseen(cast: Cast) -> bool:
    trace = cast.trace
    if not trace.on_host.all():
        return False
    names = [kind.name for kind in trace.kinds if kind.category in ("launch", "runtime")]
    names += [track.thread for track in trace.tracks] + trace.allocations["device"].unique().to_pylist()
    return any(kind.category == "launch" for kind in trace.kinds) or any(map(_GPU_SIGN.search, names))


def cached_step_ops(source: CachedTrace) -> pa.Table | None:
    """The name, type and self time a step of each op, within whole steps. None without steps."""
    summary = cached_summary(source)
    if summary.facts["steps"] is None:
        return None
    edges = summary.series["edges"]
    totals = source.table("step-ops", lambda trace: op_totals(trace, edges[[0, -1]]))
    return totals.select(["name", "type"]).append_column("ns", [totals["self"].to_numpy() / (len(edges) - 1)])
