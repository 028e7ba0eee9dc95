"""This user's agents on this machine: a socket and a record for each, in a private folder."""

from __future__ import annotations

import contextlib
import os
import socket
import stat
import time
import zlib
from dataclasses import dataclass
from pathlib import Path

from ..errors import SetupError
from . import wire

# For all agents together. One that is frozen, or whose job holds the GIL, is listed from its record.
_PATIENCE_S = 0.5


@dataclass(frozen=True)
class LocalAgent:
    socket: str
    name: str
    pid: int
    started: float
    details: wire.Message
    """What was given to `Agent.annotate`."""
    environment: dict[str, str]
    """The process's TF_CONFIG and CLUSTER_SPEC, as they are now."""


def folder() -> Path:
    """In /tmp, because a home folder may be shared between machines, and a socket's path must be short.

    TMPDIR is passed over, since schedulers give each job its own.
    """
    runtime = os.environ.get("JUPYTER_RUNTIME_DIR")
    scope = f"-{zlib.crc32(os.fsencode(os.path.realpath(runtime))):08x}" if runtime else ""
    return Path(f"/tmp/jupyter-profiler-{os.getuid()}{scope}")


def new_socket_path() -> Path:
    home = folder()
    home.mkdir(mode=0o700, exist_ok=True)
    if not _is_private(home):
        raise SetupError(
            f"{home} is not a folder that only you can open.",
            "Remove it, or set JUPYTER_RUNTIME_DIR for the job and for Jupyter alike.",
        )
    # Containers that share the folder can have the same pid.
    return home / f"{os.getpid()}-{os.urandom(3).hex()}.sock"


def register(socket_path: Path, description: wire.Message) -> None:
    """Call it once the socket listens, and again to bring the record up to date."""
    draft = socket_path.with_suffix(".part")
    draft.write_bytes(wire.encode(**description))
    draft.replace(socket_path.with_suffix(".json"))


def unregister(socket_path: Path) -> None:
    for file in (socket_path.with_suffix(".json"), socket_path):
        with contextlib.suppress(OSError):
            file.unlink()


def local_agents() -> list[LocalAgent]:
    """The living ones, oldest first. Clears away what killed ones left."""
    if not hasattr(socket, "AF_UNIX") or not _is_private(folder()):
        return []
    agents = []
    with contextlib.ExitStack() as open_sockets:
        asked = {}
        for record in folder().glob("*.json"):
            peer = open_sockets.enter_context(socket.socket(socket.AF_UNIX))
            if _ask(peer, record.with_suffix(".sock")):
                asked[record] = peer
        deadline = time.monotonic() + _PATIENCE_S
        for record, peer in asked.items():
            # It may end at any moment.
            with contextlib.suppress(OSError, ValueError, KeyError):
                told = _answer(peer, deadline) or wire.decode(record.read_bytes())
                facts = (told[key] for key in ("name", "pid", "started", "details", "environment"))
                agents.append(LocalAgent(str(record.with_suffix(".sock")), *facts))
    return sorted(agents, key=lambda agent: agent.started)


def _ask(peer: socket.socket, socket_path: Path) -> bool:
    """Whether the agent lives. The system closes its socket however it ends."""
    peer.setblocking(False)
    try:
        peer.connect(str(socket_path))
        peer.sendall(wire.OPENING + wire.encode(call="describe"))
    except (ConnectionRefusedError, FileNotFoundError):
        unregister(socket_path)
        return False
    except OSError:
        pass  # Callers have filled its queue.
    return True


def _answer(peer: socket.socket, deadline: float) -> wire.Message | None:
    peer.settimeout(max(0.001, deadline - time.monotonic()))
    reader = wire.Reader(peer)
    try:
        reader.message()  # The greeting.
        return reader.message()
    except OSError:
        return None


def _is_private(home: Path) -> bool:
    try:
        found = home.lstat()
    except OSError:
        return False
    return stat.S_ISDIR(found.st_mode) and found.st_uid == os.getuid() and not found.st_mode & 0o077
