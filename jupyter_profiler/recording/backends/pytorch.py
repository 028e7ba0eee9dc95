"""PyTorch's profiler."""

from __future__ import annotations

import contextlib
import ctypes
import json
import os
import re
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path

import torch

from .base import ProfilerBusy, TraceOptions
from .joining import join_chrome_traces

_DRAIN_S = 0.2
_libc = ctypes.CDLL(None) if os.name == "posix" else None


class PyTorchBackend:
    suffix = ".pt.trace.json"
    join = staticmethod(join_chrome_traces)

    def __init__(self, options: TraceOptions, all_threads: bool) -> None:
        if torch.autograd.profiler._is_profiler_enabled:
            raise ProfilerBusy
        config = torch.profiler._ExperimentalConfig(profile_all_threads=True) if all_threads else None
        # Not torch.profiler.profile, which first spends seconds importing PyTorch's compiler.
        self._profile = torch.autograd.profiler.profile(
            use_kineto=True,
            use_device=_accelerator(all_threads) if options.device_tracer_level else None,
            profile_memory=options.memory,
            record_shapes=options.memory or options.host_tracer_level > 2,
            with_stack=bool(options.python_tracer_level),
            experimental_config=config,
        )
        self._all_threads = all_threads
        self._marks: list[tuple[str, int, int, int]] = []
        self._profile.__enter__()
        if torch.distributed.is_available() and torch.distributed.is_initialized():
            job = {"rank": torch.distributed.get_rank(), "world_size": torch.distributed.get_world_size()}
            torch.autograd._add_metadata_json("distributedInfo", json.dumps(job))

    def stop(self) -> bytes:
        self._halt()
        with tempfile.TemporaryDirectory(prefix="jupyter-profiler-") as folder:
            file = Path(folder, "trace.json")
            self._profile.export_chrome_trace(str(file))
            del self._profile
            return self._with_marks(file.read_bytes())

    def discard(self) -> None:
        self._halt()
        del self._profile

    @contextlib.contextmanager
    def mark(self, name: str, step: int | None) -> Iterator[None]:
        """Timed here, since a record_function that outlives its profiler can crash the next one."""
        began = time.time_ns()
        try:
            yield
        finally:
            title = name if step is None else f"ProfilerStep#{step}"
            self._marks.append((title, threading.get_native_id(), began, time.time_ns()))

    def _halt(self) -> None:
        if self._all_threads:
            # PyTorch frees its buffers without a lock, which crashes a thread that is recording an op.
            # So first stop new ops from being recorded, and let those under way finish.
            # It warns unless all three are named, whichever are recorded.
            kinds = torch.profiler.ProfilerActivity
            self._profile.toggle_collection_dynamic(False, {kinds.CPU, kinds.CUDA, kinds.XPU})
            time.sleep(_DRAIN_S)
        self._profile.__exit__(None, None, None)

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


def _accelerator(on_side_thread: bool) -> str | None:
    supported = {activity.name.lower() for activity in torch.profiler.supported_activities()}
    if "cuda" not in supported:
        return "xpu" if "xpu" in supported else None
    if on_side_thread:
        if not torch.cuda.is_initialized():
            return None
        # A new thread is on GPU 0, where stopping would cost every other rank a context.
        torch.cuda.set_device(max(range(torch.cuda.device_count()), key=torch.cuda.memory_reserved))
    compiler = sys.modules.get("torch._inductor.config")
    if getattr(getattr(compiler, "triton", None), "cudagraphs", False):
        # As torch.profiler does where CUPTI's teardown would crash CUDA graphs.
        os.environ.update(DISABLE_CUPTI_LAZY_REINIT="1", TEARDOWN_CUPTI="0")
    return "cuda"


def _free_forked_child() -> None:
    if torch.autograd.profiler._is_profiler_enabled:
        # Nobody would ever stop it in a data loader's worker, which would grow for as long as it lived.
        torch.autograd._enable_record_function(False)
    if _libc and hasattr(_libc, "on_exit"):
        # Once Kineto has run, its destructor waits for ever for a thread that a child does not have.
        _libc.on_exit(_libc._exit, None)


os.register_at_fork(after_in_child=_free_forked_child)
