"""Protobuf to Arrow. The only module that knows ptars.

Lines and events are declared as bytes and decoded in later passes, so that a plane's events can be taken in
pieces: decoding them all at once would take several times the file's size.
"""

from __future__ import annotations

import numpy as np
import ptars
import pyarrow as pa

from ...schema import build_messages
from ..limits import UnreadableTrace

_MESSAGES = build_messages(
    {
        "XSpace": {
            "planes": (1, "repeated XPlane"),
            "errors": (2, "repeated string"),
            "warnings": (3, "repeated string"),
            "hostnames": (4, "repeated string"),
        },
        "XPlane": {
            "name": (2, "string"),
            "lines": (3, "repeated bytes"),
            "event_metadata": (4, "repeated EventEntry"),
            "stat_metadata": (5, "repeated StatEntry"),
            "stats": (6, "repeated XStat"),
        },
        "EventEntry": {"key": (1, "int64"), "value": (2, "XEventMetadata")},
        "StatEntry": {"key": (1, "int64"), "value": (2, "XStatMetadata")},
        "XEventMetadata": {
            "name": (2, "string"),
            "display_name": (4, "string"),
            "stats": (5, "repeated XStat"),
        },
        "XStatMetadata": {"name": (2, "string")},
        "XLine": {
            "id": (1, "int64"),
            "name": (2, "string"),
            "timestamp_ns": (3, "int64"),
            "events": (4, "repeated bytes"),
            "display_name": (11, "string"),
        },
        "XEvent": {
            "metadata_id": (1, "int64"),
            "offset_ps": (2, "int64"),
            "duration_ps": (3, "int64"),
            "stats": (4, "repeated XStat"),
            "num_occurrences": (5, "int64"),
        },
        # uint64_value is read as signed: it holds ids and addresses, which stay distinct either way.
        "XStat": {
            "metadata_id": (1, "int64"),
            "double_value": (2, "optional double"),
            "uint64_value": (3, "optional int64"),
            "int64_value": (4, "optional int64"),
            "str_value": (5, "optional string"),
            "bytes_value": (6, "optional bytes"),
            "ref_value": (7, "optional int64"),
        },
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
