"""PyTorch's profiler."""

from __future__ import annotations

import contextlib
import json
import os
import re
import tempfile
import threading
import time
import warnings
from collections.abc import Iterator
from pathlib import Path

import torch

from .base import ProfilerBusy, TraceOptions
from .joining import join_chrome_traces


class PyTorchBackend:
    suffix = ".pt.trace.json"
    join = staticmethod(join_chrome_traces)

    def __init__(self, options: TraceOptions, all_threads: bool) -> None:
        if torch.autograd.profiler._is_profiler_enabled:
            raise ProfilerBusy
        activities = torch.profiler.supported_activities()
        config = torch.profiler._ExperimentalConfig(profile_all_threads=True) if all_threads else None
        self._profile = torch.profiler.profile(
            activities=activities if options.device_tracer_level else [torch.profiler.ProfilerActivity.CPU],
            profile_memory=options.memory,
            record_shapes=options.memory or options.host_tracer_level > 2,
            with_stack=bool(options.python_tracer_level),
            experimental_config=config,
        )
        self._marks: list[tuple[str, int, int, int]] = []
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*clears events at the end of each cycle")
            self._profile.start()

    def stop(self) -> bytes:
        self._profile.stop()
        with tempfile.TemporaryDirectory(prefix="jupyter-profiler-") as folder:
            file = Path(folder, "trace.json")
            self._profile.export_chrome_trace(str(file))
            del self._profile
            return self._with_marks(file.read_bytes())

    @contextlib.contextmanager
    def mark(self, name: str, step: int | None) -> Iterator[None]:
        """Timed here, since a record_function that outlives its profiler can crash the next one."""
        began = time.time_ns()
        try:
            yield
        finally:
            title = name if step is None else f"ProfilerStep#{step}"
            self._marks.append((title, threading.get_native_id(), began, time.time_ns()))

    def _with_marks(self, data: bytes) -> bytes:
        if not self._marks:
            return data
        found = re.search(rb'"baseTimeNanoseconds":\s*(\d+)', data)
        base = int(found[1]) if found else 0
        records = "".join(
            json.dumps(
                {"ph": "X", "cat": "user_annotation", "name": name, "pid": os.getpid(), "tid": thread}
                | {"ts": (began - base) / 1000, "dur": (ended - began) / 1000}
            )
            + ",\n"
            for name, thread, began, ended in list(self._marks)
        )
        return re.sub(rb'"traceEvents":\s*\[', lambda start: start[0] + records.encode(), data, count=1)
