"""What the planes, lines and events of an XSpace stand for."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..tables import ALLOCATIONS, CPU, Kind, Trace, table_of
from ..vocabulary import device_kind, op_kind, tensorflow_host_kind, work_of

# Stats that tell what a host event is, where its name does not.
TELLING_STATS = ("step_num", "tf_function_call", "correlation_id", "hlo_op", "region")
_TPU_COPY = re.compile(r"copy-(?:start|done)|(?:in|out)feed|host (?:send|recv)|async-copy")


def device_of(plane: str) -> str:
    is_accelerator = plane.startswith("/device:") and not plane.startswith("/device:CPU")
    return plane.removeprefix("/device:") if is_accelerator else CPU


def role_of(device: str, line: str) -> str:
    """Beside its streams, a device has derived lines that show the same work again under other names."""
    if device == CPU:
        return "host"
    if line == "Steps":
        return "steps"
    if device.startswith("TPU"):
        return "tpu" if line in ("XLA Ops", "Sparse Core Ops") else "derived"
    return "stream" if line.startswith("Stream") or not line else "derived"


def kind_of(role: str, name: str, display_name: str, hlo_category: str, stats: Collection[str]) -> Kind:
    if role == "stream":
        return device_kind(name)
    if role == "tpu":
        # The name is the instruction's whole text.
        name = display_name or name
        op_type = hlo_category or _hlo_type(name)
        return Kind(name, "kernel", name, op_type, "copy" if _TPU_COPY.match(op_type) else work_of(op_type))
    if role != "host":
        return Kind(name, "step" if role == "steps" else "annotation")
    if "step_num" in stats:
        return Kind(name, "step")
    if "tf_function_call" in stats:
        return Kind(name, "function")
    if "correlation_id" in stats:
        return Kind(name, "launch")
    if "hlo_op" in stats:
        return op_kind(name, name, _hlo_type(name))
    return Kind(name, "annotation") if "region" in stats else tensorflow_host_kind(name)


def _hlo_type(name: str) -> str:
    return re.sub(r"(?:\.(?:\d+|clone|remat\d*))+$", "", name)


def framework_of(kinds: Sequence[Kind], plane_stats: Collection[str]) -> str:
    if "jax_version" in plane_stats or any(kind.name.startswith("PjitFunction(") for kind in kinds):
        return "jax"
    if any(kind.name.startswith(("ExecutorState", "Eager", "TFE_")) for kind in kinds):
        return "tensorflow"
    return "jax" if any(kind.name.startswith(("jit_", "pjit_")) for kind in kinds) else "tensorflow"


def extend_asynchronous_ops(trace: Trace) -> None:
    """XLA's CPU runtime records the launch of an op that it hands to a pool, and later an `end:` mark."""
    marks = trace.select(kind.name.startswith("end: ") for kind in trace.kinds)
    if not len(marks):
        return
    ops = trace.select(kind.category == "op" for kind in trace.kinds)
    produced, consumed = trace.attribute_of(ops, "_p", "integer"), trace.attribute_of(marks, "_c", "integer")
    mark_of_op = pc.index_in(produced, consumed, skip_nulls=True).fill_null(-1).to_numpy()
    ops, marks = ops[mark_of_op >= 0], marks[mark_of_op[mark_of_op >= 0]]
    trace.duration[ops] = np.maximum(trace.duration[ops], trace.start[marks] - trace.start[ops])


def allocations_of(trace: Trace) -> pa.Table:
    events = trace.select(kind.name in ("MemoryAllocation", "MemoryDeallocation") for kind in trace.kinds)
    if not len(events):
        return trace.allocations
    events = events[np.argsort(trace.start[events], kind="stable")]
    sign = np.array([-1 if kind.name == "MemoryDeallocation" else 1 for kind in trace.kinds])
    allocator = trace.attribute_of(events, "allocator_name", "text").fill_null("unknown")
    on_device = pc.match_substring_regex(allocator, r"^[GT]PU_\d+")
    device = pc.replace_substring_regex(allocator, r"^([GT]PU)_(\d+).*", r"\1:\2")
    sizes = (trace.attribute_of(events, key, "integer") for key in ("allocation_bytes", "requested_bytes"))
    columns = {
        "device": pc.if_else(on_device, device, CPU),
        "allocator": allocator,
        "time_ns": trace.start[events],
        "address": trace.attribute_of(events, "addr", "integer"),
        "bytes": pc.multiply(pc.coalesce(*sizes, 0), sign[trace.kind[events]]),
        "in_use": trace.attribute_of(events, "bytes_allocated", "integer"),
        "op": trace.attribute_of(events, "tf_op", "text"),
        "shape": trace.attribute_of(events, "shape", "text"),
    }
    return table_of(ALLOCATIONS, columns)
