"""MXNet: one process a device, and ops as begin and end pairs."""

from __future__ import annotations

import re

from ..tables import CPU, Kind, Track
from ..vocabulary import device_kind, op_kind
from .dialect import Dialect
from .phases import Lane
from .records import Heading

_CONTEXT = re.compile(r"(cpu|gpu|cpu[ _]pinned|cpu[ _]shared)/(\d*)")
_MEMORY = "Memory: "
_ENGINE_PLUMBING = {"DeleteVariable", "DeleteOperator", "WaitForVar"}


class MXNet(Dialect):
    framework = "mxnet"

    def wrote_it(self) -> bool:
        return "MXNET_C_API" in self.records.categories or "cpu/0" in self.lanes.processes.values()

    def track(self, heading: Heading, lane: Lane) -> Track:
        return Track(_device(lane.process), lane.thread)

    def kind(self, heading: Heading, track: Track, detail: str) -> Kind:
        name = heading.name
        if heading.category == "MXNET_C_API" or name in _ENGINE_PLUMBING:
            return Kind(name, "runtime")
        if not _CONTEXT.fullmatch(self.lanes.processes.get(heading.pid, "")):
            # Each op is written a second time, as a task of the domain "operator".
            return Kind(name, "runtime" if heading.category == "operator" else "annotation")
        return op_kind(name, name, name) if track.device == CPU else device_kind(name)

    def counter(self, heading: Heading, lane: Lane, series: str) -> tuple[str, str]:
        context = _CONTEXT.fullmatch(series.removeprefix(_MEMORY))
        # The values are bytes, though MXNet's own summary prints kilobytes.
        if context and series.startswith(_MEMORY) and (context[1] == "gpu" or context[0] == "cpu/0"):
            return _device(context[0]), "memory"
        return super().counter(heading, lane, series)


def _device(context: str) -> str:
    match = _CONTEXT.fullmatch(context)
    return f"GPU:{match[2]}" if match and match[1] == "gpu" else CPU
