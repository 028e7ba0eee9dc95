"""What each phase of record means: events, counters and the names of threads."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

import numpy as np

from ...errors import quoted
from .records import ASYNC_BEGIN, ASYNC_END, Records

_INSTANT = ("i", "I", "n", "R")
_TIMED = ("X", "B", "E", "C", *ASYNC_BEGIN, *ASYNC_END, *_INSTANT)
# Metadata and flow arrows take no time. Nor does the empty record that ends TensorFlow's files.
_TIMELESS = ("M", "s", "t", "f")


class Spans(NamedTuple):
    """Each event's first and last record, which differ only for a begin and its end."""

    first: np.ndarray
    last: np.ndarray
    duration: np.ndarray


class Lane(NamedTuple):
    """What the metadata calls a record's process and thread."""

    process: str
    thread: str


def spans_of(records: Records, notes: list[str]) -> Spans:
    def timed(*phases: str) -> np.ndarray:
        rows = records.where(lambda heading: heading.phase in phases)
        return rows[records.has_time[rows]]

    complete, instants = timed("X"), timed(*_INSTANT)
    note_left_out(notes, int((~records.has_duration[complete]).sum()), "event", "with no duration")
    complete = complete[records.has_duration[complete]]
    note_left_out(notes, int((records.duration[complete] < 0).sum()), "event", "with a negative duration")
    complete = complete[records.duration[complete] >= 0]

    is_begin = np.zeros(len(records.heading), bool)
    is_begin[timed("B", *ASYNC_BEGIN)] = True
    on_threads, asynchronous = timed("B", "E"), timed(*ASYNC_BEGIN, *ASYNC_END)
    begins, ends = np.hstack(
        [_thread_pairs(records, on_threads, is_begin), _async_pairs(records, asynchronous, is_begin)]
    )
    opened = int(is_begin.sum())
    note_left_out(notes, opened - len(begins), "event", "that began but never ended")
    closed = len(on_threads) + len(asynchronous) - opened
    note_left_out(notes, closed - len(ends), "event", "that ended but never began")
    _note_unusable(records, notes)

    first, last = np.r_[complete, instants, begins], np.r_[complete, instants, ends]
    duration = records.time[last] - records.time[first]
    duration[: len(complete)] = records.duration[complete]
    order = np.argsort(first, kind="stable")
    return Spans(first[order], last[order], duration[order])


def _thread_pairs(records: Records, rows: np.ndarray, is_begin: np.ndarray) -> np.ndarray:
    begun, ended = ({h.name for h in records.headings if h.phase == phase} for phase in "BE")
    # An end need not repeat the name. Where all do, it also sorts out events that overlap, as MXNet's can.
    by_name = "" not in ended and bool(ended & begun)
    group = records.grouped(rows, lambda h: (h.pid, h.tid, h.name if by_name else ""))
    return _pairs(records, rows, group, is_begin)


def _async_pairs(records: Records, rows: np.ndarray, is_begin: np.ndarray) -> np.ndarray:
    """Ids can repeat from process to process, yet an event may also end in another process."""
    ids = records.async_id.astype(np.int64) << 32
    group = ids[rows] + records.grouped(rows, lambda h: (h.category, h.name, h.pid))
    local = _pairs(records, rows, group, is_begin)
    rows = np.setdiff1d(rows, local.ravel(), assume_unique=True)
    group = ids[rows] + records.grouped(rows, lambda h: (h.category, h.name))
    return np.hstack([local, _pairs(records, rows, group, is_begin)])


def _pairs(records: Records, rows: np.ndarray, group: np.ndarray, is_begin: np.ndarray) -> np.ndarray:
    """The begins, and under them their ends: each is the next record of the same group and depth."""
    in_time = np.lexsort((records.time[rows], group))
    rows, group = rows[in_time], group[in_time]
    begins = is_begin[rows]
    depth = np.cumsum(np.where(begins, 1, -1)) + ~begins
    by_depth = np.lexsort((depth, group))
    rows, group, begins, depth = rows[by_depth], group[by_depth], begins[by_depth], depth[by_depth]
    paired = np.flatnonzero(begins[:-1] & ~begins[1:] & (group[:-1] == group[1:]) & (depth[:-1] == depth[1:]))
    return np.vstack([rows[paired], rows[paired + 1]])


def _note_unusable(records: Records, notes: list[str]) -> None:
    needs_time = records.where(lambda heading: heading.phase in _TIMED)
    note_left_out(notes, int((~records.has_time[needs_time]).sum()), "record", "with no usable time")
    unknown: Counter[str] = Counter()
    counts = np.bincount(records.heading, minlength=len(records.headings)).tolist()
    for heading, count in zip(records.headings, counts, strict=True):
        if any(heading) and heading.phase not in _TIMED + _TIMELESS:
            unknown[heading.phase] += count
    note_left_out(notes, unknown.pop("", 0), "record", "with no phase")
    phases = ", ".join(map(quoted, sorted(unknown)[:10]))
    note_left_out(notes, sum(unknown.values()), "record", f"of a phase that is not read ({phases})")


def note_left_out(notes: list[str], count: int, noun: str, reason: str) -> None:
    if count:
        notes.append(f"Left out {count:,} {noun}{'' if count == 1 else 's'} {reason}.")


class Lanes:
    def __init__(self, records: Records) -> None:
        rows = records.where(lambda h: h.phase == "M" and h.name in ("process_name", "thread_name"))
        self.processes: dict[str, str] = {}
        self._threads: dict[tuple[str, str], str] = {}
        names = records.values(rows, "name", "text").to_pylist()
        for code, name in dict(zip(records.heading[rows].tolist(), names, strict=True)).items():
            heading = records.headings[code]
            if name and heading.name == "process_name":
                self.processes[heading.pid] = name.strip()
            elif name:
                self._threads[heading.pid, heading.tid] = name.strip()

    def of(self, pid: str, tid: str) -> Lane:
        unnamed = f"thread {tid}" if tid.lstrip("-").isdigit() else tid or "process"
        return Lane(self.processes.get(pid, pid), self._threads.get((pid, tid), unnamed))
