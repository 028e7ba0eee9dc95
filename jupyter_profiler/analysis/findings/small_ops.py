"""Dispatching the ops costs more than running them."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..breakdown import Breakdown
from ..job import JobHost
from ..thresholds import MOST_OVERHEAD_PER_OP_NS, SMALL_OP_NS, SMALL_OPS_SHARE
from ..wording import time_text
from .base import Finding, advice_for, cost, from_series

_ADVICE = {
    "tensorflow": "Put the whole step in one tf.function(jit_compile=True), which fuses small ops; in Keras, "
    "compile with jit_compile=True and steps_per_execution=32. Larger batches help too.",
    "jax": "Put the whole step under one jax.jit, and replace Python loops by vmap or lax.scan. Larger batches "
    "help too.",
    "pytorch": 'Use torch.compile (mode="reduce-overhead" on a GPU), a fused or foreach optimizer, and whole-'
    "tensor operations in place of Python loops. Larger batches help too.",
    "other": "Compile or hybridize the model so that ops are fused, and use larger batches.",
}


def gather(breakdown: Breakdown) -> dict[str, Any]:
    trace, cast, parts = breakdown.trace, breakdown.cast, breakdown.parts
    work = cast.work if cast.uses_device else cast.outermost(cast.work)
    work = work[(trace.start[work] >= breakdown.edges[0]) & (trace.start[work] < breakdown.edges[-1])]
    overhead = breakdown.each_step(parts["dispatch"]) + breakdown.each_step(parts["host"])
    overhead -= breakdown.python_pauses
    small = trace.duration[work] < SMALL_OP_NS
    if not cast.uses_device:
        # On a CPU an op's time includes its dispatch, which is nearly all of a small op.
        only_small = breakdown.time_of(work[small]) - breakdown.time_of(work[~small])
        overhead += breakdown.each_step(only_small & parts["compute"])
    commonest = np.bincount(trace.kind[work[small]], minlength=1).argmax()
    return {
        "overhead": overhead,
        "ops_per_step": len(work) / len(overhead),
        "median_op_ns": float(np.median(trace.duration[work])) if len(work) else 0.0,
        "commonest_op": trace.kinds[commonest].op if small.any() else None,
    }


def judge(host: JobHost) -> Finding | None:
    facts = host.facts
    is_dispatch = host.mean_ns("overhead") <= MOST_OVERHEAD_PER_OP_NS * facts["ops_per_step"]
    if facts["gpu_unseen"] or not (facts["commonest_op"] and is_dispatch):
        return None
    return describe(host) if host.exceeds("overhead", SMALL_OPS_SHARE) else None


def describe(host: JobHost) -> Finding:
    count, median = host.facts["ops_per_step"], host.facts["median_op_ns"]
    message = (
        f"Dispatch costs more than the work: {cost(host, 'overhead')} goes into running {count:,.0f} ops "
        f"whose median length is {time_text(median)}."
    )
    subject = host.facts["commonest_op"]
    finding = from_series("small_ops", host, "overhead", subject, message, advice_for(host, _ADVICE))
    finding.evidence |= {"ops_per_step": count, "median_op_ms": median / 1e6}
    return finding
