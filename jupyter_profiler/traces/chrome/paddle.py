"""PaddlePaddle, as `paddle.profiler.export_chrome_tracing` writes it."""

from __future__ import annotations

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..tables import ALLOCATIONS, CPU, Kind, Trace, TraceInfo, Track, table_of
from ..vocabulary import device_kind, op_kind
from .allocations import enclosing_ops, is_allocation, sized_allocations
from .dialect import Dialect, gpus_in
from .phases import Lane
from .records import Heading

_DURATION_IN_NAME = re.compile(r"\[\d+\.\d+ [mu]s\]$")
_LANGUAGE = re.compile(r"\((?:Python|C\+\+)\)$")
_OP_WRAPPING = re.compile(r"^Global_| dygraph$")
_ON_DEVICE = {"Kernel", "Memcpy", "Memset"}
_MEANINGS = {
    "ProfileStep": "step",
    "Dataloader": "input",
    "CudaRuntime": "launch",
    "Forward": "annotation",
    "Backward": "annotation",
    "Optimization": "annotation",
    "PythonUserDefined": "annotation",
    "PythonOp": "python",
}


class Paddle(Dialect):
    framework = "paddle"

    def wrote_it(self) -> bool:
        header_says = not self.records.header.keys().isdisjoint({"span_index", "span_indx"})
        return header_says or "ProfileStep" in self.records.categories

    def tidy(self) -> None:
        records = self.records
        # One thread is written as two, its Python and its C++ side, and every name ends in its duration.
        records.rewrite_headings(
            lambda h: h._replace(name=_DURATION_IN_NAME.sub("", h.name), tid=_LANGUAGE.sub("", h.tid))
        )
        records.rename_attribute("correlation id", "correlation")
        self._refine_starts()

    def _refine_starts(self) -> None:
        """`ts` is cut to microseconds and `dur` is not, so events would stick out of their parents."""
        records = self.records
        rows = np.flatnonzero(records.has_time)
        written = records.values(rows, "start_time", "text")
        usable = pc.match_substring_regex(written, r"^\d{1,12}\.\d{3} us$").fill_null(False)
        rows = rows[usable.to_numpy(zero_copy_only=False)]
        if len(rows):
            since_start = (
                pc.replace_substring_regex(written.filter(usable), r"\D", "").cast(pa.int64()).to_numpy()
            )
            exact = since_start + (records.time[rows] - since_start).max()
            if (exact - records.time[rows] < 1000).all():
                records.time[rows] = exact

    def info(self) -> TraceInfo:
        return TraceInfo(self.framework, devices=gpus_in(self.records.header))

    def is_event(self, heading: Heading) -> bool:
        return not is_allocation(heading)

    def track(self, heading: Heading, lane: Lane) -> Track:
        if heading.category in _ON_DEVICE:
            return Track(f"GPU:{heading.pid}", f"stream {heading.tid}")
        return Track(CPU, _LANGUAGE.sub("", lane.thread))

    def kind(self, heading: Heading, track: Track, detail: str) -> Kind:
        name = heading.name
        if track.device != CPU:
            return device_kind(name)
        if heading.category == "Communication":
            return Kind(name, "op", name, name, "communication")
        if heading.category == "Operator":
            op = _OP_WRAPPING.sub("", name)
            return op_kind(name, op, op)
        return Kind(name, _MEANINGS.get(heading.category, "runtime"))

    def finish(self, trace: Trace, track_of: dict[tuple[str, str], int]) -> None:
        records = self.records
        rows = sized_allocations(records, "increase_bytes", trace.info.notes)
        # The allocator's own requests to the system would count the same memory twice.
        rows = rows[np.isin(rows, records.where(lambda h: not h.category.startswith("Reserved")))]
        place = records.values(rows, "place", "text").fill_null("cpu")
        allocator = pc.replace_substring_regex(place, r"^Place\((.*)\)$", r"\1")
        address = records.values(rows, "addr", "text")
        is_number = pc.match_substring_regex(address, r"^\d{1,18}$")
        columns = {
            "device": pc.if_else(
                pc.match_substring_regex(allocator, r":\d+$"), pc.ascii_upper(allocator), CPU
            ),
            "allocator": allocator,
            "time_ns": records.time[rows],
            "address": pc.if_else(is_number, address, None).cast(pa.int64()),
            "bytes": records.values(rows, "increase_bytes", "integer"),
            "in_use": records.values(rows, "current_allocated", "integer"),
            "op": enclosing_ops(records, rows, trace, track_of),
        }
        trace.allocations = table_of(ALLOCATIONS, columns)
