"""The one recording that a process can have at a time."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable
from importlib import import_module
from typing import NamedTuple, TypeVar

from ... import marks
from ...errors import ProfilerError, SetupError
from .base import Backend, ProfilerBusy, Stretch, TraceOptions

_BACKENDS = {"tensorflow": "TensorFlowBackend", "jax": "JaxBackend", "pytorch": "PyTorchBackend"}
_T = TypeVar("_T")
_in_use = threading.Lock()


class Recorded(NamedTuple):
    data: bytes
    suffix: str


class Session:
    """Records from the moment it is made. Call its methods on the thread that made it."""

    def __init__(self, framework: str, options: TraceOptions, all_threads: bool = False) -> None:
        try:
            self._kind: type[Backend] = getattr(
                import_module(f".{framework}", __package__), _BACKENDS[framework]
            )
        except ImportError as error:
            raise SetupError(
                f"{framework} cannot be profiled here: {error}.", "Install or upgrade it."
            ) from error
        self._settings = (options, all_threads)
        self._backend: Backend | None = None
        self._stretches: list[Stretch] = []
        if not _in_use.acquire(blocking=False):
            raise ProfilerBusy
        try:
            self.resume()
        except BaseException:
            _in_use.release()
            raise

    def pause(self) -> None:
        backend, self._backend = self._backend, None
        if backend is not None:
            marks.detach()
            self._stretches.append(Stretch(self._began_ns, _guarded(backend.stop)))

    def resume(self) -> None:
        if self._backend is None:
            self._backend = _guarded(lambda: self._kind(*self._settings))
            self._began_ns = time.time_ns()
            marks.attach(self._backend.mark)

    def discard(self) -> None:
        backend, self._backend, self._stretches = self._backend, None, []
        try:
            if backend is not None:
                marks.detach()
                _guarded(backend.discard)
        finally:
            _in_use.release()

    def stop(self) -> Recorded:
        try:
            self.pause()
        finally:
            _in_use.release()
        stretches, self._stretches = self._stretches, []
        return Recorded(
            stretches[0].data if len(stretches) == 1 else self._kind.join(stretches), self._kind.suffix
        )


def _guarded(call: Callable[[], _T]) -> _T:
    try:
        return call()
    except ProfilerError:
        raise
    except Exception as error:
        raise ProfilerError(
            f"The framework's profiler failed: {error}.", "See this process's log."
        ) from error


os.register_at_fork(after_in_child=marks.forget)
