"""JAX's profiler."""

from __future__ import annotations

from contextlib import AbstractContextManager
from importlib.util import find_spec

import jax

# The public stop_trace also converts the trace to JSON, which takes longer than recording it.
from jaxlib._profiler import ProfilerSession

from ...store.layout import XSPACE
from .base import ProfilerBusy, TraceOptions
from .joining import join_xspaces


class JaxBackend:
    suffix = XSPACE
    join = staticmethod(join_xspaces)

    def __init__(self, options: TraceOptions, all_threads: bool) -> None:
        # A side thread must not start the backend: the job may have yet to configure it.
        if not all_threads and (find_spec("jax_plugins") or find_spec("libtpu")):
            jax.devices()  # An accelerator's tracer is registered when its backend starts.
        settings = jax.profiler.ProfileOptions()
        settings.host_tracer_level = options.host_tracer_level
        settings.python_tracer_level = options.python_tracer_level
        self._session = ProfilerSession(settings)

    def stop(self) -> bytes:
        try:
            return self._session.stop()
        except RuntimeError as error:
            # JAX tells only now that another session was running.
            if "another profil" in str(error).lower():
                raise ProfilerBusy from error
            raise
        finally:
            del self._session

    def discard(self) -> None:
        del self._session

    def mark(self, name: str, step: int | None) -> AbstractContextManager[object]:
        if step is None:
            return jax.profiler.TraceAnnotation(name.replace("#", "\uff03"), region=1)
        return jax.profiler.StepTraceAnnotation(name, step_num=step)
