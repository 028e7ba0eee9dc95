"""Whether a trace holds any work. The caller checks, to spare the training process."""

from __future__ import annotations

import re

from google.protobuf.message import DecodeError

from ...schema import build_messages

_SURELY_NOT_EMPTY_BYTES = 8_000_000
_TORCH_WORK = re.compile(rb'"cat":\s*"(?:cpu_op|user_annotation|kernel|gpu_memcpy|python_function)"')
_XSpace = build_messages(
    {
        "Line": {"events": (4, "repeated bytes")},
        "Plane": {"lines": (3, "repeated Line")},
        "Space": {"planes": (1, "repeated Plane")},
    }
)["Space"]


def _xspace_holds_ops(data: bytes) -> bool:
    if len(data) > _SURELY_NOT_EMPTY_BYTES:
        return True
    try:
        return any(line.events for plane in _XSpace.FromString(data).planes for line in plane.lines)
    except DecodeError:
        return True  # It is kept, and the reader says what is wrong with it.


HOLDS_OPS = {".xplane.pb": _xspace_holds_ops, ".pt.trace.json": lambda data: bool(_TORCH_WORK.search(data))}
