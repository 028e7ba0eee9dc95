"""What a capture is asked to do, checked before any host is dialled."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ..config import Profiler
from ..errors import InputError, quoted
from ..units import parse_integer, parse_seconds

_MAX_DELAY_S = 3600
_MAX_LABEL = 500
_HIGHEST = {"retries": 20, "host_tracer_level": 3, "device_tracer_level": 3, "python_tracer_level": 1}


@dataclass(frozen=True)
class CaptureOptions:
    duration: float = 2.0
    delay: float = 0.0
    retries: int = 0
    host_tracer_level: int = 2
    device_tracer_level: int = 1
    python_tracer_level: int = 0
    memory: bool = False
    label: str = ""

    @classmethod
    def parse(cls, given: Mapping[str, Any], profiler: Profiler) -> CaptureOptions:
        """From values as users give them. None stands for the default, and other keys are passed over."""
        given = {key: value for key, value in given.items() if value is not None}
        values: dict[str, Any] = {"duration": min(cls.duration, profiler.max_duration)}
        values |= {key: parse_seconds(given[key], key) for key in ("duration", "delay") if key in given}
        values |= {
            key: parse_integer(given[key], key.replace("_", " "), 0, highest)
            for key, highest in _HIGHEST.items()
            if key in given
        }
        values["memory"] = _parse_switch(given.get("memory", False), "memory")
        options = cls(label=" ".join(str(given.get("label", "")).split()), **values)
        options._check_limits(profiler)
        return options

    def _check_limits(self, profiler: Profiler) -> None:
        if self.duration < 0.001:
            raise InputError("The duration is under 1 ms.", "Capture for long enough to hold a few steps.")
        if self.duration > profiler.max_duration:
            raise InputError(
                f"The duration of {self.duration:g} s is over the limit of {profiler.max_duration:g} s "
                "(a bare number counts as seconds).",
                "Workers hold a trace in memory, so capture for less, or raise c.Profiler.max_duration.",
            )
        if self.delay > _MAX_DELAY_S:
            raise InputError(f"The delay is over the limit of {_MAX_DELAY_S} s.", "Start the capture later.")
        if len(self.label) > _MAX_LABEL:
            raise InputError(
                f"The label {quoted(self.label)} is over {_MAX_LABEL} characters.", "Shorten it."
            )

    def to_json(self) -> dict[str, Any]:
        chosen = {key: getattr(self, key) for key in (*_HIGHEST, "memory")}
        return {"delay_ms": round(self.delay * 1000), **chosen}


def _parse_switch(value: object, what: str) -> bool:
    if (word := str(value).strip().lower()) not in ("true", "false", "1", "0"):
        raise InputError(f"The {what} option is {quoted(value)}.", "Give true or false.")
    return word in ("true", "1")


def options_from_tensorboard(query: Mapping[str, str], profiler: Profiler) -> CaptureOptions:
    """From the parameters of TensorBoard's `capture_profile` call, whose times are in milliseconds."""
    given: dict[str, Any] = {key: value for key, value in query.items() if value.strip()}
    for key in ("duration", "delay"):
        if key in given:
            given[key] = parse_integer(given[key], f"{key} in milliseconds", 0, 10**12) / 1000
    return CaptureOptions.parse({**given, "retries": given.get("num_retry")}, profiler)
