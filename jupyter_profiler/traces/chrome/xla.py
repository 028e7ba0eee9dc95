"""The trace.json.gz of TensorFlow 2 and JAX: an XSpace with planes as processes and stats as strings."""

from __future__ import annotations

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..tables import ATTRIBUTES, Kind, Trace, Track
from ..xspace.meaning import TELLING_STATS, allocations_of, device_of, framework_of, kind_of, role_of
from .dialect import Dialect
from .phases import Lane
from .records import Heading
from .values import numbers_in

# The trace viewer puts the host's name before the plane's.
_PLANE = re.compile(r"(?:\S+ )?(/(?:host|device):\w+(?::\d+)?)(?: .*)?")
# The profiler keeps only the earliest events, and does not say that it left any out.
_EVENT_CAP = 1_000_000


class Xla(Dialect):
    def wrote_it(self) -> bool:
        return any(map(_PLANE.fullmatch, self.lanes.processes.values()))

    def tidy(self) -> None:
        batches = map(_with_numbers, self.records.attributes.to_batches())
        self.records.attributes = pa.Table.from_batches(batches, ATTRIBUTES)

    def details(self, rows: np.ndarray) -> pa.Array:
        """Three lines: the telling stats that the event has, its HLO category and its full name."""
        records = self.records
        stats = [pc.if_else(records.have(rows, stat), f"{stat} ", "") for stat in TELLING_STATS]
        texts = [records.values(rows, key, "text").fill_null("") for key in ("hlo_category", "long_name")]
        return pc.binary_join_element_wise(pc.binary_join_element_wise(*stats, ""), *texts, "\n")

    def track(self, heading: Heading, lane: Lane) -> Track:
        plane = _PLANE.fullmatch(lane.process)
        return Track(device_of(plane[1] if plane else ""), lane.thread)

    def kind(self, heading: Heading, track: Track, detail: str) -> Kind:
        stats, hlo_category, long_name = detail.split("\n", 2)
        role = role_of(track.device, track.thread)
        if role == "host" and long_name:
            return kind_of(role, long_name, heading.name, hlo_category, stats.split())
        return kind_of(role, heading.name, "", hlo_category, stats.split())

    def finish(self, trace: Trace, track_of: dict[tuple[str, str], int]) -> None:
        trace.info.framework = framework_of(trace.kinds, ())
        trace.allocations = allocations_of(trace)
        if len(trace.kind) == _EVENT_CAP:
            trace.info.notes.append(
                f"The profiler writes only its first {_EVENT_CAP:,} events as JSON. The .xplane.pb has all."
            )


def _with_numbers(batch: pa.RecordBatch) -> pa.RecordBatch:
    text = batch["text"]
    integer, real = (column.take(text.indices) for column in numbers_in(text.dictionary))
    words = pc.if_else(pc.or_(integer.is_valid(), real.is_valid()), None, text.indices)
    values = [
        pc.coalesce(batch["integer"], integer),
        pc.coalesce(batch["real"], real),
        pa.DictionaryArray.from_arrays(words, text.dictionary),
    ]
    return pa.record_batch([batch["event"], batch["key"], *values], schema=ATTRIBUTES)
