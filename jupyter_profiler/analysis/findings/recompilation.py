"""A function is traced or compiled again and again."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

import numpy as np

from ..breakdown import Breakdown
from ..job import JobHost
from ..thresholds import RECOMPILATION_SHARE, WARM_UP_STEPS
from ..wording import short
from .base import Finding, advice_for, cost, from_series

_ADVICE = {
    "tensorflow": "Pass tensors, not Python values, and keep their shapes fixed: give tf.function an "
    "input_signature or reduce_retracing=True, pad batches to a few sizes (XLA compiles each shape), and "
    "create the function outside the loop.",
    "jax": "Keep shapes, dtypes and static arguments the same from call to call: pad batches to a few sizes, "
    "and call jax.jit once, outside the loop. jax_explain_cache_misses=True logs the reason for each compile.",
    "pytorch": "Use torch.compile(dynamic=True) or pad to a few shapes, and pass tensors in place of Python "
    "values that change. TORCH_LOGS=recompiles logs the reason for each compile.",
    "other": "Keep input shapes and constant arguments the same from step to step.",
}


def gather(breakdown: Breakdown) -> dict[str, Any]:
    trace, cast, events = breakdown.trace, breakdown.cast, breakdown.compilations
    if breakdown.steps:
        turn = np.searchsorted(breakdown.edges, trace.start[events], "right")
    else:
        turn = np.searchsorted(trace.start[cast.calls], trace.start[events], "right")
    turns = breakdown.steps.count + 1 if breakdown.steps else len(cast.calls)
    by_function = defaultdict(list)
    for at, event in enumerate(events.tolist()):
        is_call = trace.kinds[trace.kind[event]].category == "function"
        unnamed = "a torch.compile function" if trace.info.framework == "pytorch" else "a function"
        by_function[cast.function_name(event) if is_call else unnamed].append(at)
    functions: list[dict[str, Any]] = []
    for name, its in by_function.items():
        when = np.unique(turn[its].clip(min=1))
        recurs = len(when) > 1 and (when[-1] > WARM_UP_STEPS or 2 * len(when) > turns)
        total = int(trace.duration[events[its]].sum())
        functions.append({"name": name, "times": len(its), "total_ns": total, "recurs": bool(recurs)})
    functions.sort(key=lambda function: (not function["recurs"], -function["total_ns"]))
    return {"compiled": functions, "recompiled": any(function["recurs"] for function in functions)}


def judge(host: JobHost) -> Finding | None:
    return (
        describe(host) if host.facts["recompiled"] and host.share("compile") >= RECOMPILATION_SHARE else None
    )


def describe(host: JobHost) -> Finding:
    function = host.facts["compiled"][0]
    message = (
        f"The loop traced or compiled {short(function['name'])} {function['times']} times, "
        f"which costs {cost(host, 'compile')}."
    )
    finding = from_series(
        "recompilation", host, "compile", function["name"], message, advice_for(host, _ADVICE)
    )
    finding.evidence["compilations"] = function["times"]
    return finding
