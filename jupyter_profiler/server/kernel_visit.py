"""One visit to a kernel: runs `kernel_guest` there, beside the running cell if the kernel has subshells."""

from __future__ import annotations

import ast
import asyncio
import inspect
import json
from typing import Any

import zmq.asyncio
from jupyter_client.asynchronous.client import AsyncKernelClient

from ..errors import ProfilerError
from . import kernel_guest

_GREETING_TIMEOUT_S = 10
# Far longer than a caller waits: a visit that is dropped halfway leaves a busy kernel marked as idle.
_REPLY_TIMEOUT_S = 600
_GUEST = inspect.getsource(kernel_guest)


class KernelRefusal(ProfilerError):
    """The kernel cannot be traced as it is now."""

    http_status = 409


def no_answer() -> KernelRefusal:
    return KernelRefusal(
        "The kernel did not answer in time.",
        "It may be stopped, or inside a long call that holds Python's lock. Try again in a moment.",
    )


async def visit(kernel: Any, start_agent: bool) -> dict[str, Any]:
    """The guest's report. `kernel` is the server's manager of one kernel."""
    with _Line(kernel) as line:
        # The server and Lab both pass over the status messages that this request causes.
        info = await line.ask("control", "kernel_info_request", {}, timeout=_GREETING_TIMEOUT_S)
        if info.get("implementation") != "ipython":
            raise KernelRefusal(
                "This kernel is not ipykernel.", "Call jp.serve() in it to list it as a host."
            )
        if "kernel subshells" in info.get("supported_features", ()):
            subshell = {
                "subshell_id": (await line.ask("control", "create_subshell_request", {}))["subshell_id"]
            }
            reply = await line.ask("shell", "execute_request", _execution(start_agent), **subshell)
            # Not after a timeout: the kernel would stop taking requests until the subshell had finished.
            await line.ask("control", "delete_subshell_request", subshell)
        elif kernel.execution_state == "busy":
            raise KernelRefusal(
                "This kernel has no subshells, so it cannot be reached while a cell runs.",
                "Run %load_ext jupyter_profiler before training, or upgrade to ipykernel 7.",
            )
        else:
            reply = await line.ask("shell", "execute_request", _execution(start_agent))
    result = reply.get("user_expressions", {}).get("report", reply)
    if result["status"] != "ok":
        reason = f"{result.get('ename', result['status'])} {result.get('evalue', '')}".strip()
        raise KernelRefusal(
            f"The kernel could not run the profiler's request: {reason[:300]}.",
            "Try again, or call jp.serve() in it to list it as a host.",
        )
    report: dict[str, Any] = json.loads(ast.literal_eval(result["data"]["text/plain"]))
    return report


def _execution(start_agent: bool) -> dict[str, Any]:
    return {
        "code": _in_guest("tread_lightly()"),
        "user_expressions": {"report": _in_guest(f"report({start_agent})")},
        "silent": True,
        "store_history": False,
        "allow_stdin": True,  # The kernel has one such flag, and the running cell may call input().
        "stop_on_error": False,
    }


def _in_guest(call: str) -> str:
    """An expression that binds no name in the notebook, and reads none that a notebook would bind."""
    run = f"python.exec({_GUEST!r}, scope) or python.eval({call!r}, scope)"
    return f"(lambda python, scope: {run})(__import__('builtins'), {{}})"


class _Line:
    """A session and sockets of our own, so that no reply meant for a browser comes here."""

    def __init__(self, kernel: Any) -> None:
        client = AsyncKernelClient(context=zmq.asyncio.Context.instance())
        client.load_connection_info(kernel.get_connection_info())
        self._session = client.session
        self._session.username = kernel_guest.USERNAME
        self._sockets: dict[str, Any] = {"shell": client.connect_shell(), "control": client.connect_control()}

    def __enter__(self) -> _Line:
        return self

    def __exit__(self, *_: object) -> None:
        for socket in self._sockets.values():
            socket.close(linger=0)

    async def ask(
        self,
        channel: str,
        kind: str,
        content: dict[str, Any],
        timeout: float = _REPLY_TIMEOUT_S,
        **header: str,
    ) -> dict[str, Any]:
        socket, request = self._sockets[channel], self._session.msg(kind, content)
        request["header"].update(header)
        try:
            await asyncio.wait_for(socket.send_multipart(self._session.serialize(request)), timeout)
            frames = await asyncio.wait_for(socket.recv_multipart(), timeout)
        except asyncio.TimeoutError as error:
            raise no_answer() from error
        reply: dict[str, Any] = self._session.deserialize(self._session.feed_identities(frames)[1])["content"]
        return reply
