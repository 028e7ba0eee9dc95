"""Protobuf to Arrow. The only module that knows ptars.

Lines and events are declared as bytes and decoded in later passes, so that a plane's events can be taken in
pieces: decoding them all at once would take several times the file's size.
"""

from __future__ import annotations

import numpy as np
import ptars
import pyarrow as pa

from ...schema import build_messages
from ...xspace_schema import XSPACE_SCHEMA
from ..limits import UnreadableTrace

_MESSAGES = build_messages(
    {
        **XSPACE_SCHEMA,
        "XPlane": {**XSPACE_SCHEMA["XPlane"], "lines": (3, "repeated bytes")},
        "XLine": {**XSPACE_SCHEMA["XLine"], "events": (4, "repeated bytes")},
    }
)
_POOL = ptars.HandlerPool([_MESSAGES["XSpace"].DESCRIPTOR.file])


def decode(message: str, payloads: pa.BinaryArray) -> pa.RecordBatch:
    try:
        return _POOL.get_for_message(_MESSAGES[message].DESCRIPTOR).array_to_record_batch(payloads)
    except (KeyboardInterrupt, MemoryError):
        raise
    except BaseException as error:  # A panic in the decoder is not an Exception.
        raise UnreadableTrace(
            f"it is cut short, mangled or not an XSpace ({error})",
            "Copy it again in binary mode, or capture again.",
        ) from error


def decode_space(data: bytes) -> pa.RecordBatch:
    offsets = pa.py_buffer(np.array([0, len(data)], np.int32))
    return decode("XSpace", pa.Array.from_buffers(pa.binary(), 1, [None, offsets, pa.py_buffer(data)]))
