"""The errors that all readers share."""

from __future__ import annotations

from ..errors import InputError
from ..units import format_bytes

# No XSpace can be larger, and JSON of this size holds about ten million events.
MAX_XSPACE_BYTES = 2**31 - 1
MAX_JSON_BYTES = 4 * 10**9


class UnreadableTrace(InputError):
    """A reader gives the cause, as a clause; whoever opened the file adds its name."""


def too_large(limit: int) -> UnreadableTrace:
    return UnreadableTrace(
        f"it unpacks to more than the limit of {format_bytes(limit)}",
        "Record fewer steps, or without Python stacks.",
    )
