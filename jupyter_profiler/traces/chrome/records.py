"""All of a file's records, as columns."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..tables import ATTRIBUTES
from .document import Document, Label, Record, not_a_trace
from .values import Codes, attributes_of, texts_of, times_of

ASYNC_BEGIN, ASYNC_END = ("b", "S"), ("e", "F")


class Heading(NamedTuple):
    """What many records have in common. Numbers are text here, as files mix 7 and "7"."""

    phase: str
    category: str
    name: str
    pid: str
    tid: str


@dataclass
class Records:
    header: dict[str, Any]
    headings: list[Heading]
    heading: np.ndarray
    time: np.ndarray
    """In nanoseconds, like `duration`."""
    has_time: np.ndarray
    duration: np.ndarray
    has_duration: np.ndarray
    async_id: np.ndarray
    attributes: pa.Table
    """`event` is the position of the record."""

    def where(self, test: Callable[[Heading], object]) -> np.ndarray:
        """The positions of the records whose headings pass."""
        return np.flatnonzero(np.array([bool(test(h)) for h in self.headings], bool)[self.heading])

    def grouped(self, rows: np.ndarray, key: Callable[[Heading], tuple[str, ...]]) -> np.ndarray:
        """A number for each of `rows`, which is the same where the key is."""
        codes: Codes[tuple[str, ...]] = Codes()
        return codes.of(map(key, self.headings))[self.heading[rows]]

    @cached_property
    def categories(self) -> set[str]:
        return {heading.category for heading in self.headings}

    def attributes_of(self, rows: np.ndarray) -> pa.Table:
        wanted = np.zeros(len(self.heading), bool)
        wanted[rows] = True
        picked = [(b, np.flatnonzero(wanted[b["event"].to_numpy()])) for b in self.attributes.to_batches()]
        return pa.Table.from_batches([b.take(found) for b, found in picked if len(found)], ATTRIBUTES)

    def values(self, rows: np.ndarray, key: str, column: str) -> pa.Array:
        """One value or null for each of `rows`. `column` is integer, real or text."""
        found = self._with_key(key)
        position = np.full(len(self.heading), -1, np.int32)
        position[found["event"].to_numpy()] = np.arange(len(found))
        values = found[column].cast(pa.string()) if column == "text" else found[column]
        return values.combine_chunks().take(pa.array(position[rows], mask=position[rows] < 0))

    def have(self, rows: np.ndarray, key: str) -> np.ndarray:
        return np.isin(rows, self._with_key(key)["event"].to_numpy())

    def rewrite_headings(self, rewrite: Callable[[Heading], Heading]) -> None:
        codes: Codes[Heading] = Codes()
        self.heading = codes.of(map(rewrite, self.headings))[self.heading]
        self.headings = codes.values

    def rename_attribute(self, old: str, new: str) -> None:
        keys = [
            pa.DictionaryArray.from_arrays(
                k.indices, pc.if_else(pc.equal(k.dictionary, old), new, k.dictionary)
            )
            for k in self.attributes["key"].chunks
        ]
        self.attributes = self.attributes.set_column(1, "key", pa.chunked_array(keys, ATTRIBUTES[1].type))

    def _with_key(self, key: str) -> pa.Table:
        batches = []
        for batch in self.attributes.to_batches():
            keys = batch["key"].dictionary.to_pylist()
            if key in keys:
                batches.append(batch.take(np.flatnonzero(batch["key"].indices.to_numpy() == keys.index(key))))
        return pa.Table.from_batches(batches, ATTRIBUTES)


def read_records(file: BinaryIO) -> Records:
    document = Document(file)
    headings: Codes[tuple[Label, ...]] = Codes()
    async_ids: Codes[str] = Codes()
    pieces, attributes, total = [_columns([], headings, async_ids)], [], 0
    for batch in document.batches():
        pieces.append(_columns(batch, headings, async_ids))
        attributes.append(attributes_of(list(map(attrgetter("args"), batch)), total))
        total += len(batch)
    as_text = [Heading(*map(_as_text, heading)) for heading in headings.values]
    if document.is_bare_array and not any(len(heading.phase) == 1 for heading in as_text):
        raise not_a_trace("its list holds no trace events")
    heading, time, has_time, duration, has_duration, async_id = map(np.concatenate, zip(*pieces, strict=True))
    table = pa.Table.from_batches(attributes, ATTRIBUTES)
    return Records(document.header, as_text, heading, time, has_time, duration, has_duration, async_id, table)


def _as_text(label: Label) -> str:
    if isinstance(label, float):
        return str(label).removesuffix(".0")
    return "" if label is None else str(label)


def _columns(
    batch: list[Record], headings: Codes[tuple[Label, ...]], async_ids: Codes[str]
) -> tuple[np.ndarray, ...]:
    heading = headings.of(map(attrgetter("ph", "cat", "name", "pid", "tid"), batch))
    start, start_ps, has_time = times_of(map(attrgetter("ts"), batch))
    duration, duration_ps, has_duration = times_of(map(attrgetter("dur"), batch))
    # Rounding the end rather than the duration keeps every event inside its parent.
    start_up, end_up = (start_ps + 500) // 1000, (start_ps + duration_ps + 500) // 1000
    async_id = np.zeros(len(batch), np.int32)
    if not set(map(attrgetter("ph"), batch)).isdisjoint(ASYNC_BEGIN + ASYNC_END):
        ids, scoped_ids = (texts_of(map(attrgetter(field), batch)).to_pylist() for field in ("id", "id2"))
        async_id = async_ids.of(map(str.__add__, ids, scoped_ids))
    return heading, start + start_up, has_time, duration + end_up - start_up, has_duration, async_id
