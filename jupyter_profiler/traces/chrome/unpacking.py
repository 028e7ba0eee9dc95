"""A file's text in blocks, unpacked if it is gzipped, and never more than the limit."""

from __future__ import annotations

import gzip
import io
import zlib
from collections.abc import Iterator
from typing import BinaryIO

from .. import limits
from ..limits import UnreadableTrace, too_large

# What is decoded from a block this small stays in the processor's cache.
BLOCK_BYTES = 1 << 20
COPY_AGAIN = "Copy the file again, or record a new trace."


def blocks_of(file: BinaryIO) -> Iterator[bytes]:
    size = file.seek(0, io.SEEK_END)
    if size > limits.MAX_JSON_BYTES:
        raise too_large(limits.MAX_JSON_BYTES)
    file.seek(0)
    packed = file.read(2) == b"\x1f\x8b"
    file.seek(0)
    if not packed:
        yield from iter(lambda: file.read(BLOCK_BYTES), b"")
        return
    unpacked, measured = 0, False
    for block in _inflate(file):
        yield block
        unpacked += len(block)
        # Gzip records no reliable size, and unpacking is far cheaper than decoding. So a file that
        # is on course to come anywhere near the limit is first unpacked just to be measured.
        if not measured and unpacked * size / file.tell() > limits.MAX_JSON_BYTES / 8:
            _measure(file)
            measured = True


def _measure(file: BinaryIO) -> None:
    position = file.tell()
    file.seek(0)
    unpacked = 0
    for block in _inflate(file):
        unpacked += len(block)
        if unpacked > limits.MAX_JSON_BYTES:
            raise too_large(limits.MAX_JSON_BYTES)
    file.seek(position)


def _inflate(file: BinaryIO) -> Iterator[bytes]:
    try:
        with gzip.GzipFile(fileobj=file, mode="rb") as stream:
            yield from iter(lambda: stream.read(BLOCK_BYTES), b"")
    except EOFError:
        raise UnreadableTrace("its gzip data is cut off", COPY_AGAIN) from None
    except (gzip.BadGzipFile, zlib.error) as error:
        raise UnreadableTrace(f"its gzip data is damaged ({error})", COPY_AGAIN) from None
