"""How agents and their callers talk: after the opening, each message is one line of JSON.

Agents do not speak gRPC: its server logs a warning when a data loader forks, and is native code
in somebody else's job.
"""

from __future__ import annotations

import json
import socket
from typing import Any

Message = dict[str, Any]
# It ends as an HTTP request does, so that a web server refuses it at once.
OPENING = b"JUPYTER-PROFILER 1\r\n\r\n"
MAX_MESSAGE_BYTES = 5_000_000


def encode(**message: Any) -> bytes:
    return json.dumps(message).encode() + b"\n"


def decode(line: bytes) -> Message:
    """Raises ValueError if the line is no message."""
    try:
        message = json.loads(line)
    except RecursionError as error:
        raise ValueError("nested too deeply") from error
    if not isinstance(message, dict):
        raise ValueError("not a JSON object")
    return message


class Reader:
    """Unlike a socket's file, it can be read again after a timeout, and does not hold the socket open."""

    def __init__(self, peer: socket.socket, limit: int = MAX_MESSAGE_BYTES) -> None:
        self._peer = peer
        self._limit = limit
        self._unread = b""

    def until(self, ending: bytes) -> bytes:
        while ending not in self._unread:
            if len(self._unread) > self._limit:
                raise ValueError("the message is too long")
            if not (received := self._peer.recv(65536)):
                raise ConnectionError("the peer has left")
            self._unread += received
        found, _, self._unread = self._unread.partition(ending)
        return found + ending

    def message(self) -> Message:
        return decode(self.until(b"\n"))
