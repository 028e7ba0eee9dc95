"""One capture at a time, on the thread of the caller that asked for it."""

from __future__ import annotations

import atexit
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

from ...cluster import wire
from ...errors import ProfilerError
from ..backends import ProfilerBusy, Recorded, Session, TraceOptions, framework_in_use

NO_FRAMEWORK = "It has not imported TensorFlow, JAX or PyTorch yet. Capture once it is training."
_LONGEST_S = 3600
_LEVELS = {"host_tracer_level": 3, "device_tracer_level": 3, "python_tracer_level": 1}


class Refusal(Exception):
    def __init__(self, status: str, message: str = "") -> None:
        self.status = status
        self.message = message


@dataclass(frozen=True)
class Window:
    start: float
    duration: float
    options: TraceOptions

    @classmethod
    def parse(cls, request: wire.Message) -> Window:
        """A request holds numbers only, so it cannot name a path."""
        start, duration = float(request["start"]), float(request["duration"])
        if not (0 < duration <= _LONGEST_S and abs(start - time.time()) <= _LONGEST_S):
            raise Refusal("error", f"An agent records for at most {_LONGEST_S} s. Capture for less.")
        levels = {key: min(highest, max(0, int(request[key]))) for key, highest in _LEVELS.items()}
        return cls(start, duration, TraceOptions(**levels, memory=bool(request["memory"])))


class Recorder:
    def __init__(self, on_exit: Callable[[], None]) -> None:
        self._on_exit = on_exit
        self._in_use = threading.Lock()

    def record(self, window: Window, stopped_within: Callable[[float], bool]) -> Recorded:
        if not self._in_use.acquire(blocking=False):
            raise Refusal("busy")
        try:
            if stopped_within(window.start - time.time()):
                raise Refusal("idle")
            return self._record(window, stopped_within)
        except ProfilerBusy as error:
            raise Refusal("busy") from error
        except (Refusal, ConnectionError, TimeoutError):
            raise
        except Exception as error:  # Each framework has its own errors.
            told = str(error) if isinstance(error, ProfilerError) else f"Its profiler failed: {error!r}."
            raise Refusal("error", told) from error
        finally:
            self._in_use.release()

    def wait_until_free(self, timeout: float) -> None:
        if self._in_use.acquire(timeout=timeout):
            self._in_use.release()

    def _record(self, window: Window, stopped_within: Callable[[float], bool]) -> Recorded:
        if not (framework := framework_in_use()):
            raise Refusal("idle", NO_FRAMEWORK)
        # Exit handlers run last in, first out, and ours must run before the framework's.
        atexit.unregister(self._on_exit)
        atexit.register(self._on_exit)
        session = Session(framework, window.options, all_threads=True)
        try:
            stopped_within(window.duration)
        except BaseException:
            session.discard()
            raise
        return session.stop()
