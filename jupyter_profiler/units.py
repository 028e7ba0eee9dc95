"""Quantities as people type and read them."""

from __future__ import annotations

import math
import re
from datetime import timedelta

from .errors import InputError, quoted

Duration = str | float | timedelta

_SECONDS_IN = {
    **dict.fromkeys(("ms", "msec", "millisecond", "milliseconds"), 0.001),
    **dict.fromkeys(("", "s", "sec", "secs", "second", "seconds"), 1.0),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60.0),
    **dict.fromkeys(("h", "hour", "hours"), 3600.0),
}
_DURATION = re.compile(r"\+?((?:\d{1,20}(?:\.\d{0,20})?|\.\d{1,20})(?:e[+-]?\d{1,3})?) ?([a-z]*)")


def parse_seconds(value: Duration, what: str = "duration") -> float:
    """Seconds in `500ms`, `2s`, `1m`, a timedelta or a plain number of seconds."""
    text = str(value.total_seconds() if isinstance(value, timedelta) else value)
    match = _DURATION.fullmatch(" ".join(text.lower().split()))
    if match and match[2] in _SECONDS_IN:
        seconds = float(match[1]) * _SECONDS_IN[match[2]]
        if math.isfinite(seconds):
            return seconds
    raise InputError(
        f"The {what} {quoted(value)} is not a length of time.",
        "Write it as 500ms, 2s, 1m or a positive number of seconds, such as 1.5.",
    )


def parse_integer(value: object, what: str, lowest: int, highest: int) -> int:
    text = str(value).strip()
    if re.fullmatch(r"\d{1,18}", text) and lowest <= int(text) <= highest:
        return int(text)
    raise InputError(
        f"The {what} {quoted(value)} is not allowed.", f"Give a whole number from {lowest} to {highest}."
    )


def parse_percentage(text: str) -> float:
    """`5%` as 0.05. A bare number is refused, since 0.5 could mean 0.5% or 50%."""
    if match := re.fullmatch(r"\+?(\d{1,9}(?:\.\d*)?|\.\d+)\s*%", text.strip()):
        return float(match[1]) / 100
    raise InputError(f"{quoted(text)} is not a percentage.", "Write it with its sign, such as 5%.")


def format_bytes(count: float) -> str:
    for unit, size in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if abs(count) >= size:
            return f"{count / size:.1f} {unit}"
    return f"{count:.0f} B"
