"""How to read a trace from any program. Each framework's dialect overrides what it knows better."""

from __future__ import annotations

from typing import Any

import msgspec
import numpy as np
import pyarrow as pa

from ..tables import CPU, Kind, Trace, TraceInfo, Track
from ..vocabulary import op_kind
from .phases import Lane, Lanes
from .records import ASYNC_BEGIN, Heading, Records


class Dialect:
    framework = "unknown"

    def __init__(self, records: Records, lanes: Lanes) -> None:
        self.records = records
        self.lanes = lanes

    def wrote_it(self) -> bool:
        return True

    def tidy(self) -> None:
        """Mends the records before anything is made of them."""

    def info(self) -> TraceInfo:
        """Its `window_ns` is by the records' own clock."""
        return TraceInfo(self.framework)

    def details(self, rows: np.ndarray) -> pa.Array:
        """For each record, the text among its args, if any, that its kind depends on."""
        return pa.nulls(len(rows), pa.string())

    def is_event(self, heading: Heading) -> bool:
        """False for records that become something else, such as an allocation."""
        return True

    def track(self, heading: Heading, lane: Lane) -> Track:
        return Track(CPU, lane.thread)

    def kind(self, heading: Heading, track: Track, detail: str) -> Kind:
        if heading.phase in ("X", "B", *ASYNC_BEGIN):
            return op_kind(heading.name, heading.name, heading.category or heading.name)
        return Kind(heading.name, "annotation")

    def counter(self, heading: Heading, lane: Lane, series: str) -> tuple[str, str]:
        """The device and name of one series of a counter."""
        return CPU, heading.name if series in (heading.name, "value") else f"{heading.name}: {series}"

    def finish(self, trace: Trace, track_of: dict[tuple[str, str], int]) -> None:
        """Adds what depends on the events. `track_of` gives each host thread's track, by pid and tid."""


def entry(holder: object, key: str, expected: Any) -> Any:
    """A value from the header, or None if it is absent or cannot be of this type."""
    try:
        return msgspec.convert(holder.get(key), expected, strict=False) if isinstance(holder, dict) else None
    except msgspec.ValidationError:
        return None


def gpus_in(header: dict[str, Any]) -> dict[str, str]:
    return {
        f"GPU:{number}": entry(device, "name", str) or "GPU"
        for device in entry(header, "deviceProperties", list) or []
        if (number := entry(device, "id", int)) is not None
    }
