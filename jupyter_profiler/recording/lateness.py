"""Whether a stock worker began on time, as its own trace says."""

from __future__ import annotations

from google.protobuf.message import DecodeError

from ..schema import build_messages
from ..xspace_schema import XSpace

_TOLERANCE_S = 0.1
_PLANE_NAME = b"Task Environment"
# The planes stay bytes, so that no event is parsed.
_Planes = build_messages({"Planes": {"planes": (1, "repeated bytes")}})["Planes"]


def late_start_note(xspace: bytes, start: float) -> str:
    """Empty if the trace began at `start`, or does not say when it began."""
    began = _start_of(xspace)
    if began is None or began - start < _TOLERANCE_S:
        return ""
    return (
        f"It began {began - start:,.2f} s after the shared start, so its trace covers a later window. "
        "Its request came late, or its clock is ahead: check its load and its clock."
    )


def _start_of(xspace: bytes) -> float | None:
    try:
        named = (plane for plane in reversed(_Planes.FromString(xspace).planes) if _PLANE_NAME in plane[:32])
        plane = XSpace().planes.add()
        plane.ParseFromString(next(named, b""))
    except DecodeError:
        return None
    keys = [entry.key for entry in plane.stat_metadata if entry.value.name == "profile_start_time"]
    return next((stat.uint64_value / 1e9 for stat in plane.stats if stat.metadata_id in keys), None)
