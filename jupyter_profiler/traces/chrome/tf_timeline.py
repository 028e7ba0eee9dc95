"""TensorFlow 1's `timeline.Timeline`: a process for each device's ops, and one for the allocators."""

from __future__ import annotations

import re
from functools import cached_property

import numpy as np
import pyarrow as pa

from ..tables import CPU, Kind, Track
from ..vocabulary import device_kind, tensorflow_host_kind
from .dialect import Dialect
from .phases import Lane
from .records import Heading

# Ops on plain /device:GPU:0 are the host's work of launching them; the GPU's own is on its streams.
_STREAM = re.compile(r".*gpu:(\d+)/(stream:\w+|memcpy) Compute", re.I)
_GPU_ALLOCATOR = re.compile(r"GPU_(\d+)_")
_ALL_STREAMS = "stream:all"


class TensorFlowTimeline(Dialect):
    framework = "tensorflow"

    def wrote_it(self) -> bool:
        return any(
            name.startswith("/") and name.endswith(" Compute") for name in self.lanes.processes.values()
        )

    def details(self, rows: np.ndarray) -> pa.Array:
        return self.records.values(rows, "name", "text")

    def track(self, heading: Heading, lane: Lane) -> Track:
        if stream := _STREAM.fullmatch(lane.process):
            return Track(f"GPU:{stream[1]}", stream[2])
        return Track(CPU, f"{lane.process.removesuffix(' Compute')} {lane.thread}")

    def kind(self, heading: Heading, track: Track, detail: str) -> Kind:
        name = f"{detail}:{heading.name}" if detail else heading.name
        if track.device == CPU:
            return tensorflow_host_kind(name)
        if track.thread in (_ALL_STREAMS, "memcpy") and track.device in self._with_streams:
            return Kind(name, "annotation")
        if track.thread == "memcpy" or "MEMCPY" in name:
            return Kind(name, "copy", name, "copy", "copy")
        return device_kind(heading.name)._replace(name=name, op=name)

    def counter(self, heading: Heading, lane: Lane, series: str) -> tuple[str, str]:
        if gpu := _GPU_ALLOCATOR.match(series):
            return f"GPU:{gpu[1]}", "memory"
        return (CPU, "memory") if series in ("cpu", "mklcpu") else super().counter(heading, lane, series)

    @cached_property
    def _with_streams(self) -> set[str]:
        """The GPUs whose single streams are there, so that the lines that sum them up repeat their work."""
        lines = filter(None, map(_STREAM.fullmatch, self.lanes.processes.values()))
        return {f"GPU:{line[1]}" for line in lines if line[2] not in (_ALL_STREAMS, "memcpy")}
