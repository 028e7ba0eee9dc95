"""The agent's side of one connection."""

from __future__ import annotations

import contextlib
import os
import socket
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from ...cluster import wire
from .listener import Listener
from .recorder import Recorder, Refusal, Window

if TYPE_CHECKING:
    from .access import Access

_STRANGER_TIMEOUT_S = 5
# A capture can be delayed for an hour, and a large cluster's traces are read a few at a time.
_CALLER_TIMEOUT_S = 4000
_SEND_TIMEOUT_S = 600
_MAX_REQUEST_BYTES = 4096
_CHUNK_BYTES = 1 << 22
_TLS_HANDSHAKE = b"\x16"
_KEEPALIVE = {"TCP_KEEPIDLE": 10, "TCP_KEEPINTVL": 3, "TCP_KEEPCNT": 3}


class Conversation:
    """`access` is None on the private socket, which the folder's permissions guard."""

    def __init__(self, describe: Callable[[], wire.Message], recorder: Recorder, access: Access | None):
        self._describe = describe
        self._recorder = recorder
        self._access = access

    def attend(self, peer: socket.socket, listener: Listener) -> None:
        peer.settimeout(_STRANGER_TIMEOUT_S)
        tls = self._access and self._access.tls
        if self._access:
            _notice_lost_callers(peer)
        if tls and peer.recv(1, socket.MSG_PEEK) == _TLS_HANDSHAKE:
            with tls.wrap_socket(peer, server_side=True, do_handshake_on_connect=False) as secured:
                listener.track(secured)
                secured.do_handshake()
                self._converse(secured, needs_tls=False)
        else:
            self._converse(peer, needs_tls=bool(tls))

    def _converse(self, peer: socket.socket, needs_tls: bool) -> None:
        reader = wire.Reader(peer, _MAX_REQUEST_BYTES)
        if reader.until(b"\r\n\r\n") != wire.OPENING:
            # Callers try gRPC first. This answer, unlike a reset, tells them to try our protocol.
            peer.sendall(b"HTTP/1.1 400 This is a jupyter_profiler agent\r\nContent-Length: 0\r\n\r\n")
            reader.until(wire.OPENING)
            return
        challenge = os.urandom(16).hex() if self._access and not needs_tls else ""
        peer.sendall(wire.encode(agent=1, needs_tls=needs_tls, challenge=challenge))
        if needs_tls:
            return
        if self._access:
            admitted = self._access.admits(challenge, reader.message().get("signature"))
            peer.sendall(wire.encode(admitted=admitted))
            if not admitted:
                return
        while True:
            peer.settimeout(_CALLER_TIMEOUT_S)
            request = reader.message()
            if request["call"] == "describe":
                peer.sendall(wire.encode(**self._describe()))
            elif request["call"] == "clock":
                peer.sendall(wire.encode(clock_ns=time.time_ns()))
            elif request["call"] == "capture":
                self._capture(peer, reader, request)

    def _capture(self, peer: socket.socket, reader: wire.Reader, request: wire.Message) -> None:
        def stopped_within(seconds: float) -> bool:
            """Raises when the caller has gone."""
            peer.settimeout(max(seconds, 0.0001))
            try:
                return reader.message()["call"] == "stop"
            except TimeoutError as error:
                if error.errno:  # The connection's own timeout, not ours.
                    raise
                return False
            finally:
                peer.settimeout(_SEND_TIMEOUT_S)

        try:
            recorded = self._recorder.record(Window.parse(request), stopped_within)
        except Refusal as refusal:
            peer.sendall(wire.encode(status=refusal.status, message=refusal.message))
            return
        peer.sendall(wire.encode(status="ok", bytes=len(recorded.data), suffix=recorded.suffix))
        for at in range(0, len(recorded.data), _CHUNK_BYTES):
            peer.sendall(memoryview(recorded.data)[at : at + _CHUNK_BYTES])


def _notice_lost_callers(peer: socket.socket) -> None:
    """A machine that drops off the network closes nothing."""
    peer.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    for option, value in _KEEPALIVE.items():
        with contextlib.suppress(AttributeError):
            peer.setsockopt(socket.IPPROTO_TCP, getattr(socket, option), value)
