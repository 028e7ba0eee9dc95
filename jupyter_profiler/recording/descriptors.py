"""Room under the process's limit on open files. Each connection takes one."""

from __future__ import annotations

import asyncio
import os
import resource

from ..errors import SetupError

# For the traces being written, name lookups, and whatever else the process does meanwhile.
_SPARE = 64
# gRPC closes a socket a moment after its channel.
_CLOSING_S = 1.0


class _Limit:
    """Lives on the background loop.

    Kernels and terminals inherit the soft limit, so it is raised no further and no longer than needed.
    """

    def __init__(self) -> None:
        self._reserved = 0
        self._original: int | None = None
        self._lowering: asyncio.TimerHandle | None = None

    def room(self) -> int:
        """How many more connections the hard limit allows."""
        hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        return max(0, (2**31 if hard == resource.RLIM_INFINITY else hard) - _in_use() - _SPARE)

    def reserve(self, count: int) -> None:
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        in_use, room = _in_use(), self.room()
        if count > room:
            raise SetupError(
                f"Connecting to {count:,} hosts takes {in_use + count + _SPARE:,} open files, "
                f"and this process may have {hard:,}.",
                "Raise the hard limit (ulimit -Hn, or LimitNOFILE under systemd), or capture fewer hosts.",
            )
        wanted = in_use + min(room, self._reserved + count) + _SPARE
        if soft != resource.RLIM_INFINITY and wanted > soft:
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
            self._original = self._original or soft
        self._reserved += count

    def release(self, count: int) -> None:
        self._reserved -= count
        if self._lowering:
            self._lowering.cancel()
        if self._original:
            self._lowering = asyncio.get_running_loop().call_later(_CLOSING_S, self._lower)

    def _lower(self) -> None:
        if self._original and not self._reserved and _in_use() < self._original:
            hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
            resource.setrlimit(resource.RLIMIT_NOFILE, (self._original, hard))
            self._original = None


def _in_use() -> int:
    return len(os.listdir("/dev/fd"))


limit = _Limit()
