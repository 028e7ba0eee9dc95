"""`jp.serve()`."""

from __future__ import annotations

import atexit
import logging
import os
import socket
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ...cluster import registry, wire
from ...cluster.host import AGENT_SCHEME, parse_host
from ...errors import ProfilerError
from ..backends import framework_in_use
from . import identity
from .conversation import Conversation
from .listener import Listener
from .recorder import Recorder

_log = logging.getLogger(__name__)
# Python aborts if it ends while a thread is inside a native profiler, so exit waits for the release.
_RELEASE_TIMEOUT_S = 20
_changing = threading.RLock()
_running: Agent | None = None


class Agent:
    """The handle that `serve` returns. `address` is what to give as a host, or None if nothing listens."""

    def __init__(self) -> None:
        self.address: str | None = None
        self._given_name: str | None = None
        self._details: wire.Message = {}
        self._started = time.time()
        self._recorder = Recorder(on_exit=self.stop)
        self._listeners: dict[str, Listener] = {}
        self._socket_path: Path | None = None

    @property
    def name(self) -> str:
        return identity.process_name(self._given_name)

    def annotate(self, **details: Any) -> None:
        """Adds JSON values to what the agent tells its callers."""
        wire.encode(**details)
        with _changing:
            self._details = {**self._details, **details}
            _attempt("update its record", self._register)

    def stop(self) -> None:
        """Stops listening, and drops a capture in progress."""
        global _running
        with _changing:
            if self._socket_path:
                registry.unregister(self._socket_path)
            for listener in self._listeners.values():
                listener.close()
            self._forget()
            if _running is self:
                _running = None
        self._recorder.wait_until_free(_RELEASE_TIMEOUT_S)

    def __repr__(self) -> str:
        return f"<Agent {self.name} {f'at {self.address}' if self.address else 'not listening'}>"

    def _describe(self) -> wire.Message:
        return {
            "name": self.name,
            "pid": os.getpid(),
            "rank": identity.integer_variable("RANK"),
            "world_size": identity.integer_variable("WORLD_SIZE"),
            "framework": framework_in_use(),
            "started": self._started,
            "details": self._details,
            "environment": identity.cluster_environment(),
        }

    def _listen_locally(self) -> None:
        if "local" not in self._listeners:
            path = registry.new_socket_path()
            server = socket.socket(socket.AF_UNIX)
            server.bind(str(path))
            server.listen(128)
            self._socket_path = path
            conversation = Conversation(self._describe, self._recorder, None)
            self._listeners["local"] = Listener(server, conversation.attend)
            self.address = self.address or f"{AGENT_SCHEME}{os.getpid()}"
        self._register()

    def _listen_on(self, address: str, *credentials: Any) -> None:
        from .access import Access  # OpenSSL is loaded only for a network.

        if address in self._listeners:
            return
        access = Access.load(*credentials)
        any_port = address.endswith(":0")
        host = parse_host(address.removesuffix(":0"))
        family = socket.AF_INET6 if ":" in host.machine else socket.AF_INET
        server = socket.create_server((host.machine, 0 if any_port else host.port), family=family)
        machine = (
            socket.gethostname() if host.machine in ("0.0.0.0", "::") else host.address.rpartition(":")[0]
        )
        self.address = f"{machine}:{server.getsockname()[1]}"
        conversation = Conversation(self._describe, self._recorder, access)
        self._listeners[address] = Listener(server, conversation.attend)

    def _register(self) -> None:
        if self._socket_path:
            registry.register(self._socket_path, self._describe())

    def _forget(self) -> None:
        self._listeners, self._socket_path, self.address = {}, None, None


def serve(
    address: str | None = None,
    *,
    name: str | None = None,
    token: str | None = None,
    certfile: str | os.PathLike[str] | None = None,
    keyfile: str | os.PathLike[str] | None = None,
) -> Agent:
    """Lets this process be traced from outside: by this user on this machine, and at `address` if given.

    Listening at an address needs `token` or JUPYTER_PROFILER_TOKEN; `certfile` and `keyfile` add TLS.
    Calling it again returns the same agent. It never raises: what cannot be done is logged.
    """
    with _changing:
        agent = _the_agent()
        agent._details.pop("unlisted", None)
        agent._given_name = agent._given_name or str(name or "").strip()
        _attempt("listen on this machine", agent._listen_locally)
        if address is not None:
            _attempt(f"listen at {address}", lambda: agent._listen_on(str(address), token, certfile, keyfile))
        return agent


def serve_unlisted() -> Agent:
    """Like `serve`, but the agent is left out of the hosts until the process itself calls `serve`."""
    with _changing:
        if _running is None:
            _the_agent().annotate(unlisted=True)
        agent = _the_agent()
        agent._listen_locally()
        return agent


def _the_agent() -> Agent:
    global _running
    if _running is None:
        _running = Agent()
        atexit.register(_running.stop)
    return _running


def _attempt(what: str, action: Callable[[], None]) -> None:
    try:
        action()
    except Exception as error:
        remedy = "" if isinstance(error, ProfilerError) else ". The job goes on without it."
        _log.error("The profiler's agent cannot %s: %s%s", what, error, remedy)


def _leave_to_parent() -> None:
    """A forked child has no agent until it calls `serve` itself."""
    global _running, _changing
    _changing = threading.RLock()
    if _running:
        for listener in _running._listeners.values():
            listener.leave_to_parent()
        _running._forget()
        _running._recorder = Recorder(on_exit=_running.stop)
        _running = None


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_leave_to_parent)
