"""`jp.step()` and `jp.span()`. They sit in training loops, so this module imports next to nothing."""

from __future__ import annotations

import itertools
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, ContextDecorator, nullcontext

Marker = Callable[[str, int | None], AbstractContextManager[object]]
_marker: Marker | None = None
_step_numbers = itertools.count()
_open_steps: dict[int, AbstractContextManager[object]] = {}
_IDLE = nullcontext()


class span(ContextDecorator):
    """Names a region in the trace: `with jp.span("augment"):`, or as a decorator."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._mark: AbstractContextManager[object] = _IDLE

    def __enter__(self) -> None:
        marker = _marker
        self._mark = _IDLE if marker is None else marker(str(self._name), None)
        self._mark.__enter__()

    def __exit__(self, *_: object) -> None:
        self._mark.__exit__(None, None, None)

    def _recreate_cm(self) -> span:
        """A decorated function may run on several threads, or call itself."""
        return span(self._name)


class _Step:
    def __enter__(self) -> None:
        pass

    def __exit__(self, *_: object) -> None:
        _end_step()


_STEP = _Step()


def step() -> AbstractContextManager[None]:
    """Begins a training step, which lasts until the next call, or to the end of `with jp.step():`."""
    number, marker = next(_step_numbers), _marker
    _end_step()
    if marker is not None:
        mark = _open_steps[threading.get_ident()] = marker("step", number)
        mark.__enter__()
    return _STEP


def attach(marker: Marker) -> None:
    global _marker
    _marker = marker


def detach() -> None:
    _end_step()
    forget()


def forget() -> None:
    global _marker
    _marker = None


def _end_step() -> None:
    if _open_steps and (mark := _open_steps.pop(threading.get_ident(), None)):
        mark.__exit__(None, None, None)
