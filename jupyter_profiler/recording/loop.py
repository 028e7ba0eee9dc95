"""The one background event loop on which all gRPC calls run.

grpc.aio misbehaves when several loops use it, and a loop of our own keeps captures off the loops of the
Jupyter server and the kernel.
"""

from __future__ import annotations

import asyncio
import os
import threading
from collections.abc import Coroutine
from concurrent.futures import Future
from typing import Any, TypeVar

_T = TypeVar("_T")
_starting = threading.Lock()
# Keyed by process, since a fork inherits the loop without its thread.
_loops: dict[int, asyncio.AbstractEventLoop] = {}


def submit(coroutine: Coroutine[Any, Any, _T]) -> Future[_T]:
    with _starting:
        if os.getpid() not in _loops:
            loop = _loops[os.getpid()] = asyncio.new_event_loop()
            threading.Thread(target=loop.run_forever, name="jupyter-profiler", daemon=True).start()
    return asyncio.run_coroutine_threadsafe(coroutine, _loops[os.getpid()])


async def call(coroutine: Coroutine[Any, Any, _T]) -> _T:
    """Awaits, from any other loop, a coroutine that runs on ours."""
    return await asyncio.wrap_future(submit(coroutine))
