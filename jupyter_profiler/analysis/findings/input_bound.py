"""The loop waits for its batches."""

from __future__ import annotations

import re
from collections import defaultdict
from typing import Any

import numpy as np

from ..breakdown import Breakdown
from ..job import JobHost
from ..roles import Role
from ..thresholds import INPUT_SHARE
from .base import Finding, cost, from_series

_PYTHON_OPS = ("PyFunc", "EagerPyFunc", "PyFuncStateless")
_AUTOTUNE = "num_parallel_calls=tf.data.AUTOTUNE"


def gather(breakdown: Breakdown) -> dict[str, Any]:
    waits = breakdown.cast.on_host(Role.INPUT)
    if not len(waits):
        return {"input_source": None}
    name = breakdown.cast.name(waits[breakdown.trace.duration[waits].argmax()])
    if not name.startswith("IteratorGetNext"):
        return {"input_source": {"stage": "DataLoader", "in_process": "SingleProcess" in name}}
    return {"input_source": _slowest_stage(breakdown)}


def _slowest_stage(breakdown: Breakdown) -> dict[str, Any]:
    """The stage that is longest at work while the loop waits, and not itself waiting for an earlier one."""
    trace, waiting = breakdown.trace, breakdown.parts["input"]
    kinds_of = defaultdict(list)
    for at, kind in enumerate(trace.kinds):
        if kind.category == "pipeline":
            kinds_of[re.sub(r"\[\d+\]", "", kind.name)].append(at)
    if not kinds_of:
        return {"stage": "tf.data", "path": "", "parallelism": 1, "in_python": False, "prefetched": True}
    stage_events = trace.select(kind.category == "pipeline" for kind in trace.kinds)
    events = {
        path: stage_events[np.isin(trace.kind[stage_events], kinds)] for path, kinds in kinds_of.items()
    }
    own = {path: breakdown.time_of(its) & waiting for path, its in events.items()}
    for path, its in events.items():
        if (consumer := path.rpartition("::")[0]) in own:
            own[consumer] -= breakdown.time_of(its)
    path = max(own, key=lambda path: own[path].total)
    parallelism = trace.attribute_of(events[path], "parallelism", "integer").drop_null().to_pylist()
    python = breakdown.time_of(trace.select(kind.type in _PYTHON_OPS for kind in trace.kinds))
    return {
        "stage": path.rpartition("::")[2],
        "path": path,
        "parallelism": parallelism[-1] if parallelism else 1,
        "in_python": 2 * (python & own[path]).total > own[path].total,
        "prefetched": any("Prefetch" in other for other in own),
    }


def judge(host: JobHost) -> Finding | None:
    return describe(host) if host.exceeds("input", INPUT_SHARE) else None


def describe(host: JobHost) -> Finding:
    source = host.facts["input_source"]
    culprit, advice = _data_loader(source) if source["stage"] == "DataLoader" else _tf_data(source)
    message = f"The loop waits {cost(host, 'input')} for input, from {culprit}."
    finding = from_series("input_bound", host, "input", source["stage"], message, advice)
    finding.evidence |= source
    return finding


def _data_loader(source: dict[str, Any]) -> tuple[str, str]:
    if source["in_process"]:
        return (
            "a DataLoader that loads in the training process (num_workers=0)",
            "Give the DataLoader workers: num_workers=4, persistent_workers=True, and pin_memory=True on a GPU.",
        )
    return (
        "a DataLoader whose workers cannot keep up",
        "Raise num_workers and prefetch_factor, or make __getitem__ cheaper by preprocessing the data once.",
    )


def _tf_data(source: dict[str, Any]) -> tuple[str, str]:
    stage, parallelism = source["stage"], source["parallelism"]
    culprit = f"the tf.data stage {stage} (parallelism {parallelism})"
    if stage == "Generator":
        culprit = "a Python generator (the tf.data stage Generator, parallelism 1)"
        advice = (
            "A generator makes one element at a time. Move its work into "
            f"map(..., {_AUTOTUNE}), or use keras.utils.PyDataset with workers."
        )
    elif stage == "tf.data":
        return "tf.data", "Capture again at host tracer level 2 to see which stage is slow."
    elif "Map" in stage:
        advice = f"Pass {_AUTOTUNE} to map()." if parallelism <= 1 else "Make the mapped function cheaper."
        if source["in_python"]:
            culprit += ", which runs a Python function"
            advice += " Python code holds the GIL, so rewrite the py_function with TensorFlow ops if you can."
        advice += " If its result is the same in each epoch, add cache() after it."
    elif re.search("Record|TextLine|Interleave|Csv|CSV", stage):
        advice = f"Read several files at once with interleave(..., {_AUTOTUNE}), or cache() the data."
    else:
        advice = "Do this stage's work once with cache(), or on fewer, larger elements."
    return culprit, advice + " End the pipeline with prefetch(tf.data.AUTOTUNE)." * (not source["prefetched"])
