"""PyTorch: Kineto's traces, with the categories of 1.8 to 1.11 and of later versions, and autograd's."""

from __future__ import annotations

import re
from functools import cached_property

import numpy as np
import pyarrow as pa

from ..tables import ALLOCATIONS, CPU, Kind, Trace, TraceInfo, Track, table_of
from ..vocabulary import device_kind, op_kind
from .allocations import enclosing_ops, is_allocation, sized_allocations
from .dialect import Dialect, entry, gpus_in
from .phases import Lane
from .records import Heading

_OPS = {"cpu_op", "operator"}
_ANNOTATIONS = {"user_annotation", "gpu_user_annotation"}
_KERNELS = {"kernel", "mtia_ccp_events"}
_COPIES, _FILLS = {"gpu_memcpy", "memcpy"}, {"gpu_memset", "memset"}
_ON_DEVICE = {*_KERNELS, *_COPIES, *_FILLS, "gpu_user_annotation", "cuda_sync", "cuda_profiler_range"}
_LAUNCH = re.compile(r"(?:\w+_)?(?:runtime|driver)")
_AUTOGRAD_HOST, _AUTOGRAD_DEVICE = "CPU functions", "CUDA functions"
_BY_NAME = [
    (category, re.compile(pattern))
    for category, pattern in (
        ("step", r"ProfilerStep#\d+$"),
        ("input", r"enumerate\(DataLoader\)|\w*DataLoaderIter\.__next__|\[pl\].*_dataloader_next$"),
        ("pipeline", r"enumerate\(DataPipe\)|IterDataPipe#"),
        ("function", r"Torch-Compiled Region|CompiledFunction(?:Backward)?$|## Call CompiledFxGraph"),
        (
            "compile",
            r".*\(dynamo_timed\)$|_compile\.(?:<locals>\.)?compile_inner|(?:entire_frame|backend)_compile$",
        ),
        ("annotation", r"Optimizer\.\w+#|DistributedDataParallel\.forward$|## .* ##$"),
        (
            "runtime",
            r"autograd::engine::evaluate_function|record_param_comms$|TorchDynamo Cache Lookup$"
            r"|Pregraph bytecode$|AOTDispatcher Runtime Wrapper|PythonDispatchMode$|PythonSubclass$",
        ),
    )
]
_PHASE_MARKER = re.compile(r"(\S+?)(?: \(dynamo_timed\)|_data: .*compile_id=.*)")
_COLLECTIVE = re.compile(r"(?:gloo|nccl|xccl|ucc|mpi):\w")
# c10::DeviceType. ROCm builds call their devices CUDA or HIP.
_DEVICE_TYPES = {0: CPU, 1: "GPU", 6: "GPU", 12: "GPU", 13: "MPS"}


class PyTorch(Dialect):
    framework = "pytorch"

    def wrote_it(self) -> bool:
        return (
            entry(self.records.header, "schemaVersion", int) is not None
            or not self.records.categories.isdisjoint({"cpu_op", "cuda_runtime", "python_function"})
            or any(h.pid == _AUTOGRAD_HOST or h.name.startswith("aten::") for h in self.records.headings)
        )

    def tidy(self) -> None:
        self.records.rewrite_headings(lambda h: h._replace(tid=h.tid.removeprefix("stream ")))

    def info(self) -> TraceInfo:
        records, header = self.records, self.records.header
        job = header.get("distributedInfo")
        info = TraceInfo(self.framework, entry(header, "host_name", str) or "", devices=gpus_in(header))
        info.rank, info.world_size = entry(job, "rank", int), entry(job, "world_size", int)
        for level in "ERROR", "WARNING":
            info.notes += [line.strip() for line in entry(header, level, list) or [] if isinstance(line, str)]
        spans = records.where(_is_window)
        spans = spans[records.has_time[spans] & (records.duration[spans] > 0)]
        if len(spans):
            starts = records.time[spans]
            info.window_ns = int(starts.min()), int((starts + records.duration[spans]).max())
        return info

    def is_event(self, heading: Heading) -> bool:
        marks_window = heading.name.startswith(("Iteration Start: ", "Record Window End"))
        return not (_is_window(heading) or is_allocation(heading) or (marks_window and heading.phase == "i"))

    def track(self, heading: Heading, lane: Lane) -> Track:
        # The category decides: in a container, the process's id can be that of a GPU as well.
        if heading.category.lower() in _ON_DEVICE:
            return Track(f"GPU:{heading.pid}", f"stream {heading.tid}")
        if heading.pid == _AUTOGRAD_DEVICE:
            return Track(f"GPU:{heading.tid}", heading.pid)
        return Track(CPU, lane.thread)

    def kind(self, heading: Heading, track: Track, detail: str) -> Kind:
        name, category = heading.name, heading.category.lower()
        if track.device != CPU:
            return _device_kind(name, category)
        if category == "python_function":
            return Kind(name, "python")
        if _LAUNCH.fullmatch(category):
            return Kind(name, "launch")
        if category in _OPS | _ANNOTATIONS or heading.pid == _AUTOGRAD_HOST or not category:
            for meaning, pattern in _BY_NAME:
                if pattern.match(name):
                    return Kind(name, meaning)
            if name in self._compile_phases:
                return Kind(name, "compile")
            if _COLLECTIVE.match(name):
                return Kind(name, "op", name, name, "communication")
            if category in _ANNOTATIONS or heading.phase == "i":
                return Kind(name, "annotation")
            return op_kind(name, name, name)
        return Kind(name, "runtime")

    @cached_property
    def _compile_phases(self) -> set[str]:
        """torch.compile writes its phases as ops with plain names, such as gc, and each beside a marker."""
        markers = (_PHASE_MARKER.fullmatch(heading.name) for heading in self.records.headings)
        return {marker[1] for marker in markers if marker}

    def finish(self, trace: Trace, track_of: dict[tuple[str, str], int]) -> None:
        records = self.records
        rows = sized_allocations(records, "Bytes", trace.info.notes)
        if not len(rows):
            return
        kinds, numbers = (
            records.values(rows, key, "integer").fill_null(0).to_numpy()
            for key in ("Device Type", "Device Id")
        )
        _, examples, device = np.unique((kinds << 32) + numbers, return_index=True, return_inverse=True)
        devices = [_device_name(int(kinds[row]), int(numbers[row])) for row in examples]
        columns = {
            "device": pa.array(devices).take(device),
            "allocator": pa.array(["cpu" if name == CPU else "caching" for name in devices]).take(device),
            "time_ns": records.time[rows],
            "address": records.values(rows, "Addr", "integer"),
            "bytes": records.values(rows, "Bytes", "integer"),
            "in_use": records.values(rows, "Total Allocated", "integer"),
            "op": enclosing_ops(records, rows, trace, track_of),
        }
        trace.allocations = table_of(ALLOCATIONS, columns)


def _device_kind(name: str, category: str) -> Kind:
    if category in _COPIES:
        return Kind(name, "copy", name, "copy", "copy")
    if category in _FILLS:
        return Kind(name, "fill", name, "fill", "copy")
    if category in _KERNELS:
        return device_kind(name)
    return Kind(name, "runtime" if category == "cuda_sync" else "annotation")


def _device_name(device_type: int, number: int) -> str:
    name = _DEVICE_TYPES.get(device_type, f"Device{device_type}")
    return name if name == CPU else f"{name}:{max(number, 0)}"


def _is_window(heading: Heading) -> bool:
    return heading.category == "Trace" and heading.phase == "X"
