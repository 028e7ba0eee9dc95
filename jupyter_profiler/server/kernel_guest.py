"""Runs inside a kernel, which is sent this file as text: it may lack this package, and have an older Python.

ipykernel keeps one status, one output target and one set of cell events for all its shells, so a request on a
subshell would otherwise act on the cell that is running.
"""

from __future__ import annotations

import asyncio
import contextvars
import json
import os
import sys
import threading
from collections.abc import Iterator
from importlib import import_module, util
from typing import Any

USERNAME = "jupyter_profiler"


def tread_lightly() -> None:
    kernel = import_module("IPython").get_ipython().kernel
    on_subshell = threading.current_thread() is not threading.main_thread()
    if on_subshell:
        _give_output_back(kernel)
    if not hasattr(kernel, "_jupyter_profiler_muted"):
        publish_status = kernel._publish_status
        _mute_our_requests(kernel)
        # This request has announced "busy" already, which stands only if a cell is running.
        if not (on_subshell and kernel._main_asyncio_lock.locked()):
            publish_status("idle", "shell")
            if on_subshell and kernel._main_asyncio_lock.locked():
                publish_status("busy", "shell")


def report(start_agent: bool) -> str:
    problem = ""
    if start_agent:
        try:
            import_module("jupyter_profiler.recording.agent.notebook").stand_by()
        except Exception as error:
            problem = repr(error)
    return json.dumps(
        {
            "python": sys.executable,
            "installed": util.find_spec("jupyter_profiler") is not None,
            "problem": problem,
            "environment": {name: os.environ.get(name, "") for name in ("CLUSTER_SPEC", "TF_CONFIG")},
        }
    )


def _mute_our_requests(kernel: Any) -> None:
    """Our "idle" would let the server cull a kernel that is training, and `post_execute` closes figures."""
    publish_status, trigger = kernel._publish_status, kernel.shell.events.trigger

    def is_ours(request: Any) -> bool:
        return bool((request or {}).get("header", {}).get("username") == USERNAME)

    def publish_others_status(status: str, channel: str, parent: Any = None) -> None:
        if not is_ours(parent or kernel.get_parent(channel)):
            publish_status(status, channel, parent)

    def trigger_for_others(event: str, *arguments: Any, **named: Any) -> None:
        if not (event in ("pre_execute", "post_execute") and is_ours(kernel.get_parent("shell"))):
            trigger(event, *arguments, **named)

    kernel._publish_status, kernel.shell.events.trigger = publish_others_status, trigger_for_others
    kernel._jupyter_profiler_muted = True


def _give_output_back(kernel: Any) -> None:
    """What the cell's threads and native code print goes to the newest request, which is now ours."""
    for frame in _main_shell_frames(kernel):
        if frame.f_code.co_name == "execute_request" and frame.f_locals.get("self") is kernel:
            ident, request = frame.f_locals["ident"], frame.f_locals["parent"]
            contextvars.Context().run(kernel.set_parent, ident, request, "shell")
            kernel._allow_stdin = request["content"].get("allow_stdin", False)
            return


def _main_shell_frames(kernel: Any) -> Iterator[Any]:
    frame = sys._current_frames().get(threading.main_thread().ident or 0)
    while frame:
        yield frame
        frame = frame.f_back
    # A cell that awaits is on no thread's stack.
    for task in asyncio.all_tasks(kernel.io_loop.asyncio_loop):
        waiting: Any = task.get_coro()
        while frame := getattr(waiting, "cr_frame", None):
            yield frame
            waiting = waiting.cr_await
