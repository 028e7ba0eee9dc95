"""The part of `tensorflow.ProfilerService` that we use."""

from __future__ import annotations

from ..schema import build_messages

SERVICE = "tensorflow.ProfilerService"

_messages = build_messages(
    {
        "ProfileOptions": {
            "include_dataset_ops": (1, "bool"),
            "host_tracer_level": (2, "uint32"),
            "device_tracer_level": (3, "uint32"),
            "python_tracer_level": (4, "uint32"),
            "version": (5, "uint32"),
            "enable_hlo_proto": (7, "bool"),
            "start_timestamp_ns": (8, "uint64"),
            "duration_ms": (9, "uint64"),
        },
        "ProfileRequest": {
            "duration_ms": (1, "uint64"),
            "opts": (4, "ProfileOptions"),
            "repository_root": (5, "string"),
            "session_id": (6, "string"),
            "host_name": (7, "string"),
            "emit_xspace": (9, "bool"),
        },
        # The XSpace is declared as bytes, since it is stored without being parsed.
        "ProfileResponse": {"empty_trace": (7, "bool"), "xspace": (8, "bytes")},
        "TerminateRequest": {"session_id": (1, "string")},
    }
)
ProfileOptions = _messages["ProfileOptions"]
ProfileRequest = _messages["ProfileRequest"]
ProfileResponse = _messages["ProfileResponse"]
TerminateRequest = _messages["TerminateRequest"]
