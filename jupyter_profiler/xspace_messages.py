"""The XSpace fields that are edited, as protobuf objects; the rest pass through. Reading uses `traces/`."""

from __future__ import annotations

from .schema import build_messages

XSpace = build_messages(
    {
        "XSpace": {
            "planes": (1, "repeated XPlane"),
            "errors": (2, "repeated string"),
            "warnings": (3, "repeated string"),
            "hostnames": (4, "repeated string"),
        },
        "XPlane": {
            "name": (2, "string"),
            "lines": (3, "repeated XLine"),
            "event_metadata": (4, "repeated MetadataEntry"),
            "stat_metadata": (5, "repeated StatMetadataEntry"),
            "stats": (6, "repeated XStat"),
        },
        "MetadataEntry": {"key": (1, "int64"), "value": (2, "XEventMetadata")},
        "StatMetadataEntry": {"key": (1, "int64"), "value": (2, "XStatMetadata")},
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
            "offset_ps": (2, "optional int64"),
            "stats": (4, "repeated XStat"),
        },
        "XStat": {
            "metadata_id": (1, "int64"),
            "uint64_value": (3, "optional uint64"),
            "str_value": (5, "optional string"),
            "bytes_value": (6, "optional bytes"),
            "ref_value": (7, "optional uint64"),
        },
    }
)["XSpace"]
