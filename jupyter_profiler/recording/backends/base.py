"""What every backend is given and gives back."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Protocol

from ...errors import ProfilerError


@dataclass(frozen=True)
class TraceOptions:
    host_tracer_level: int = 2
    device_tracer_level: int = 1
    python_tracer_level: int = 0
    memory: bool = False


class Stretch(NamedTuple):
    began_ns: int
    data: bytes


class ProfilerBusy(ProfilerError):
    def __init__(self, *_: str) -> None:
        super().__init__(
            "This process is already being profiled, and recordings cannot nest.",
            "Wait for the other recording or capture to end, or use pause() and resume().",
        )


class Backend(Protocol):
    """One stretch of recording, which begins when the backend is made."""

    suffix: ClassVar[str]

    def __init__(self, options: TraceOptions, all_threads: bool) -> None: ...

    def stop(self) -> bytes: ...

    def discard(self) -> None:
        """Stops, without the work of writing a trace."""

    def mark(self, name: str, step: int | None) -> AbstractContextManager[object]:
        """Marks a step, or without a number a region."""

    @staticmethod
    def join(stretches: Sequence[Stretch]) -> bytes:
        """One trace from several stretches of this process."""
