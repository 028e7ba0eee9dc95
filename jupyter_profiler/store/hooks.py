"""Functions that see each host's trace before it reaches the log dir."""

from __future__ import annotations

import copy
import json
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

from ..config import Profiler
from ..errors import InputError, SetupError, quoted


@dataclass
class TraceToSave:
    """A hook replaces the trace by setting `data` or returning bytes, and may add JSON to `metadata`."""

    host: str
    data: bytes
    metadata: dict[str, Any]
    file: str
    """The name it will have in the run folder, whose suffix tells its format."""


Hook = Callable[[TraceToSave], bytes | None]
_registered: list[Hook] = []


class HookFailed(Exception):
    pass


class HookHandle:
    def __init__(self, hook: Hook) -> None:
        self._hook = hook

    def remove(self) -> None:
        _registered[:] = [hook for hook in _registered if hook != self._hook]


def register_pre_save_hook(fn: Hook) -> HookHandle:
    """Runs `fn(trace)` on each trace that this process saves. A function is registered once at most."""
    if not callable(fn):
        raise InputError(f"The hook {quoted(fn)} cannot be called.", "Pass a function of one argument.")
    if fn not in _registered:
        _registered.append(fn)
    return HookHandle(fn)


def clear_pre_save_hooks() -> None:
    """Removes the registered hooks. Those in `c.Profiler.pre_save_hooks` stay."""
    _registered.clear()


def active_hooks(profiler: Profiler) -> list[Hook]:
    """The configured hooks, then the registered ones."""
    hooks: list[Hook] = []
    for hook in [*map(_imported, profiler.pre_save_hooks), *_registered]:
        if hook not in hooks:
            hooks.append(hook)
    return hooks


def _imported(entry: Any) -> Hook:
    try:
        hook = resolve_name(entry.strip()) if isinstance(entry, str) else entry
        if not callable(hook):
            raise TypeError("it is not a function")
    except Exception as error:
        raise SetupError(
            f"The pre-save hook {quoted(entry)} cannot be loaded: {error}.",
            "Name it in c.Profiler.pre_save_hooks as package.module.function.",
        ) from error
    return hook


class HookChain:
    """Runs hooks for one trace at a time, so that they need not be thread-safe."""

    def __init__(self, hooks: Sequence[Hook], metadata: dict[str, Any]) -> None:
        self.hooks = hooks
        self._metadata = metadata
        self._turn = threading.Lock()

    def apply(self, host: str, file: str, data: bytes) -> bytes:
        """The data to save. The metadata changes only if every hook succeeds."""
        if not self.hooks:
            return data
        with self._turn:
            trace = TraceToSave(host, data, copy.deepcopy(self._metadata), file)
            for hook in self.hooks:
                try:
                    _call(hook, trace)
                except (Exception, SystemExit) as error:
                    name = getattr(hook, "__qualname__", type(hook).__name__)
                    raise HookFailed(f"The pre-save hook {name} failed with {error!r}") from error
            for key in self._metadata.keys() - trace.metadata.keys():
                del self._metadata[key]
            self._metadata.update(trace.metadata)
        return trace.data


def _call(hook: Hook, trace: TraceToSave) -> None:
    result: object = hook(trace)
    data = trace.data if result is None or result is trace else result
    if not isinstance(data, bytes | bytearray) or not data:
        raise TypeError(f"a trace must be bytes and not empty, but is {quoted(data)}")
    trace.data = bytes(data)
    json.dumps(dict(trace.metadata), allow_nan=False)
