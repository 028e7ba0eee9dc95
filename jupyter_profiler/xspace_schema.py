"""The fields of an XSpace that are read or edited. Protobuf passes the others through an edit."""

from __future__ import annotations

from .schema import build_messages

XSPACE_SCHEMA = {
    "XSpace": {
        "planes": (1, "repeated XPlane"),
        "errors": (2, "repeated string"),
        "warnings": (3, "repeated string"),
        "hostnames": (4, "repeated string"),
    },
    "XPlane": {
        "name": (2, "string"),
        "lines": (3, "repeated XLine"),
        "event_metadata": (4, "repeated EventEntry"),
        "stat_metadata": (5, "repeated StatEntry"),
        "stats": (6, "repeated XStat"),
    },
    "EventEntry": {"key": (1, "int64"), "value": (2, "XEventMetadata")},
    "StatEntry": {"key": (1, "int64"), "value": (2, "XStatMetadata")},
    "XEventMetadata": {
        "id": (1, "int64"),
        "name": (2, "string"),
        "metadata": (3, "bytes"),
        "display_name": (4, "string"),
        "stats": (5, "repeated XStat"),
    },
    "XStatMetadata": {"id": (1, "int64"), "name": (2, "string"), "description": (3, "string")},
    "XLine": {
        "id": (1, "int64"),
        "name": (2, "string"),
        "timestamp_ns": (3, "int64"),
        "events": (4, "repeated XEvent"),
        "duration_ps": (9, "int64"),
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
XSpace = build_messages(XSPACE_SCHEMA)["XSpace"]
