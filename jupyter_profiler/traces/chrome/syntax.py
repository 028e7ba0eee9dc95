"""JSON as profilers write it, which is not quite the standard."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TypeVar

import msgspec
import numpy as np

T = TypeVar("T")
DECODING_ERRORS = (msgspec.DecodeError, RecursionError)

# The closing quote is optional so that a string without one is scanned once, not once a quote.
_STRING = re.compile(rb'("[^"\\]*(?:\\.[^"\\]*)*"?)', re.S)
_BARE_WORD = re.compile(rb"-?\b(?:NaN|nan|Infinity|inf|N/A)\b")
_TRAILING_COMMA = re.compile(rb",(?=\s*[\]}])")
_FLAW_IN_STRING = re.compile(
    rb'(\\["\\/bfnrt]|\\u[dD][89abAB][\da-fA-F]{2}\\u[dD][c-fC-F][\da-fA-F]{2}|\\u(?![dD][89a-fA-F])[\da-fA-F]{4})'
    rb"|[\\\x01-\x1f]"
)
_SLICE_BYTES = 1 << 16
_DEPTH_CHANGE = np.zeros(256, np.int8)
_DEPTH_CHANGE[list(b"[{")] = 1
_DEPTH_CHANGE[list(b"]}")] = -1


def valid_utf8(text: bytes) -> bytes:
    return text if text.isascii() else text.decode(errors="replace").encode()


def decode_leniently(decoder: msgspec.json.Decoder[T], text: bytes) -> T:
    text = valid_utf8(text)
    try:
        return decoder.decode(text)
    except DECODING_ERRORS:
        if b"\0" in text:
            raise
        return decoder.decode(_mended(text))


def _mended(text: bytes) -> bytes:
    """Quotes words such as NaN, drops trailing commas, and escapes stray backslashes and control bytes."""
    parts = _STRING.split(text)
    outside, strings = b"\0".join(parts[::2]), b"\0".join(parts[1::2])
    parts[::2] = _TRAILING_COMMA.sub(b"", _BARE_WORD.sub(rb'"\g<0>"', outside)).split(b"\0")
    if strings:
        parts[1::2] = _FLAW_IN_STRING.sub(lambda m: m[1] or b"\\u%04x" % m[0][0], strings).split(b"\0")
    return b"".join(parts)


def brackets(text: bytes) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Where the brackets and braces outside strings are, and the depth after each, a slice at a time."""
    codes = np.frombuffer(text.replace(b"\\\\", b"__").replace(b'\\"', b"__"), np.uint8)
    in_string, depth = False, 0
    for first in range(0, len(codes), _SLICE_BYTES):
        part = codes[first : first + _SLICE_BYTES]
        quoted = np.logical_xor.accumulate(part == ord('"')) ^ in_string
        changes = np.where(quoted, 0, _DEPTH_CHANGE[part])
        positions = np.flatnonzero(changes)
        yield first + positions, depth + np.cumsum(changes[positions])
        in_string, depth = quoted[-1], depth + changes.sum()
