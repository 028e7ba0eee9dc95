"""TensorFlow's profiler."""

from __future__ import annotations

import tempfile
from contextlib import AbstractContextManager
from pathlib import Path

import tensorflow as tf

from ...errors import ProfilerError
from ...store.layout import XSPACE
from .base import ProfilerBusy, TraceOptions
from .joining import join_xspaces

_ALLOCATIONS_LEVEL = 2


class _Level:
    """TensorFlow reads a plain int as a bool and then ignores it. This converts to an int only."""

    def __init__(self, value: int) -> None:
        self._value = value

    def __index__(self) -> int:
        return self._value


class TensorFlowBackend:
    suffix = XSPACE
    join = staticmethod(join_xspaces)

    def __init__(self, options: TraceOptions, all_threads: bool) -> None:
        levels = tf.profiler.experimental.ProfilerOptions(
            host_tracer_level=_Level(max(options.host_tracer_level, _ALLOCATIONS_LEVEL * options.memory)),
            device_tracer_level=_Level(options.device_tracer_level),
            python_tracer_level=_Level(options.python_tracer_level),
        )
        self._folder = tempfile.TemporaryDirectory(prefix="jupyter-profiler-")
        try:
            tf.profiler.experimental.start(self._folder.name, levels)
        except tf.errors.AlreadyExistsError as error:
            self._folder.cleanup()
            raise ProfilerBusy from error

    def stop(self) -> bytes:
        with self._folder:
            try:
                tf.profiler.experimental.stop()
            except tf.errors.OpError as error:
                if "another profil" in error.message.lower():
                    raise ProfilerBusy from error
                raise
            data = b"".join(file.read_bytes() for file in Path(self._folder.name).rglob(f"*{XSPACE}"))
        if not data:
            raise ProfilerError(
                "TensorFlow wrote no trace, as when one is over 2 GB.", "Record for less time."
            )
        return data

    def discard(self) -> None:
        with self._folder:
            tf.profiler.experimental.stop(save=False)

    def mark(self, name: str, step: int | None) -> AbstractContextManager[object]:
        stats = {"region": 1} if step is None else {"step_num": step, "_r": 1}
        # A hash sign ends the name in the profiler's own encoding.
        return tf.profiler.experimental.Trace(name.replace("#", "\uff03"), **stats)
