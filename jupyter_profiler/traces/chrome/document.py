"""Decodes a trace's array of records a block at a time, and the header around it."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterator
from typing import Any, BinaryIO

import msgspec

from ...units import format_bytes
from ..limits import UnreadableTrace
from .syntax import DECODING_ERRORS, brackets, decode_leniently, valid_utf8
from .unpacking import COPY_AGAIN, blocks_of

# One record, or what comes before or after all of them, has to be held in one piece.
MAX_PIECE_BYTES = 128 * 10**6
_NULL = msgspec.Raw(b"null")
_EVENTS_KEY = re.compile(rb'"traceEvents"\s*:\s*\[')
_BETWEEN_RECORDS = re.compile(rb'\}(?=\s*,\s*\{\s*"(?:ph|name|cat|pid|tid|ts|args)")')
_GUESS_BYTES = 1 << 13

Label = str | int | float | None


class Record(msgspec.Struct, gc=False):
    """Times stay text because a double cannot hold the nanoseconds of an epoch time."""

    ph: Label = None
    cat: Label = None
    name: Label = None
    pid: Label = None
    tid: Label = None
    ts: msgspec.Raw = _NULL
    dur: msgspec.Raw = _NULL
    id: msgspec.Raw = _NULL
    id2: msgspec.Raw = _NULL
    args: msgspec.Raw = msgspec.Raw(b"{}")


_RECORDS = msgspec.json.Decoder(list[Record])
_HEADER = msgspec.json.Decoder(dict[str, Any])


def not_a_trace(reason: str) -> UnreadableTrace:
    return UnreadableTrace(
        f"it is not a Chrome trace: {reason}",
        "Give the file that the profiler wrote, such as *.pt.trace.json or *.xplane.pb.",
    )


class Document:
    """`header` holds the top-level keys other than traceEvents, once `batches` has run to its end."""

    def __init__(self, file: BinaryIO) -> None:
        self.header: dict[str, Any] = {}
        self.is_bare_array = False
        self._blocks = blocks_of(file)
        self._text = b""
        self._records_read = 0

    def batches(self) -> Iterator[list[Record]]:
        self._enter_array()
        more = True
        while True:
            batch, closed = self._guessed_batch(), False
            if not batch:
                batch, closed = self._scanned_batch()
            if batch:
                self._records_read += len(batch)
                yield batch
            if closed:
                return self._read_tail()
            if not (more or batch):
                break
            more = self._read_more()
        if not self.is_bare_array or self._text.strip() not in (b"", b","):
            raise self._cut_off()
        return None

    def _read_more(self) -> bool:
        """At least doubles the text in hand, so that a long piece is not scanned over and over."""
        held = len(self._text)
        if held > MAX_PIECE_BYTES:
            raise UnreadableTrace(
                f"it has more than the limit of {format_bytes(MAX_PIECE_BYTES)} in one record or outside "
                "its records",
                "Check that it is a trace, and that it is not damaged.",
            )
        parts, size = [self._text], held
        for block in self._blocks:
            parts.append(block)
            size += len(block)
            if size >= 2 * held or size > MAX_PIECE_BYTES:
                break
        self._text = b"".join(parts)
        return size > held

    def _enter_array(self) -> None:
        while not (start := self._text.removeprefix(codecs.BOM_UTF8).lstrip()) and self._read_more():
            pass
        if not start:
            raise UnreadableTrace("it is empty", "If the profiler is still writing it, wait and try again.")
        if start[0] not in b"[{" or b"\0" in start[:2]:
            raise not_a_trace("it does not begin as JSON in UTF-8 does")
        self.is_bare_array = start.startswith(b"[")
        if self.is_bare_array:
            self._text = start[1:]
            return
        self._text = start
        while (entry := self._array_entry()) is None:
            if not self._read_more():
                self._add_header(self._text)
                raise not_a_trace("it has no traceEvents list")
        self._add_header(self._text[:entry] + b"]}")
        del self.header["traceEvents"]
        self._text = self._text[entry:]

    def _array_entry(self) -> int | None:
        entries = {match.end() for match in _EVENTS_KEY.finditer(self._text)}
        for positions, depths in brackets(self._text[: max(entries, default=0)]):
            if at_top_level := entries.intersection((positions[depths == 2] + 1).tolist()):
                return min(at_top_level)
        return None

    def _guessed_batch(self) -> list[Record]:
        """Cuts where a record seems to end. If the text up to there decodes, the guess was right."""
        cuts = list(_BETWEEN_RECORDS.finditer(self._text, max(len(self._text) - _GUESS_BYTES, 0)))
        if not cuts:
            return []
        end = cuts[-1].end()
        try:
            batch = _RECORDS.decode(valid_utf8(self._as_array(end)))
        except DECODING_ERRORS:
            return []
        self._text = self._text[end:]
        return batch

    def _scanned_batch(self) -> tuple[list[Record], bool]:
        """The whole records in hand, and whether the array ends after them."""
        end, closed = self._end_of_records()
        if not (end or closed):
            return [], False
        try:
            batch = decode_leniently(_RECORDS, self._as_array(end))
        except DECODING_ERRORS as error:
            if isinstance(error, msgspec.ValidationError) and self.is_bare_array and not self._records_read:
                raise not_a_trace("its list holds something other than trace events") from None
            raise self._damaged(error) from None
        self._text = self._text[end:]
        return batch, closed

    def _end_of_records(self) -> tuple[int, bool]:
        end = 0
        for positions, depths in brackets(self._text):
            if len(closings := positions[depths < 0]):
                return int(closings[0]), True
            end = int(positions[depths == 0].max(initial=end - 1)) + 1
        return end, False

    def _as_array(self, end: int) -> bytes:
        first = self._text.find(b",", 0, end) + 1 if self._records_read else 0
        if self._text[:first].strip() != b",":
            first = 0
        return b"".join([b"[", memoryview(self._text)[first:end], b"]"])

    def _read_tail(self) -> None:
        while self._read_more():
            pass
        if not self.is_bare_array:
            self._add_header(b'{"":[' + self._text)
            del self.header[""]
        elif self._text.strip() != b"]":
            raise self._damaged(ValueError("text follows the list of events"))

    def _add_header(self, text: bytes) -> None:
        try:
            self.header.update(decode_leniently(_HEADER, text))
        except DECODING_ERRORS as error:
            raise (self._cut_off() if "truncated" in str(error) else self._damaged(error)) from None

    def _cut_off(self) -> UnreadableTrace:
        return UnreadableTrace(
            f"its JSON is cut off{self._place()}",
            f"If the profiler is still writing it, wait. Otherwise: {COPY_AGAIN.lower()}",
        )

    def _damaged(self, error: Exception) -> UnreadableTrace:
        # The decoder's own positions count from the start of the block, so they would mislead.
        reason = re.sub(r"^JSON is malformed: | \(byte \d+\)|\$\[\d+\]\.?", "", str(error))
        return UnreadableTrace(f"its JSON is damaged{self._place()} ({reason})", COPY_AGAIN)

    def _place(self) -> str:
        return f" after record {self._records_read:,}" if self._records_read else ""
