"""Opening many connections, at a pace at which a timeout still says something about the host."""

from __future__ import annotations

import asyncio
import time

from .client import Connection
from .faults import HostFault

_BATCH = 64
# A silent host gives up its place in the batch after this long, and waits on by itself.
_TURN_S = 0.2
_MIN_LEAD_S = 0.06
# A request on an open connection costs less than half of what connecting and probing did.
_REQUEST_TO_PROBE = 0.6


class Dialler:
    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._turns = asyncio.Semaphore(_BATCH)
        self._answers: list[tuple[float, float]] = []
        self._congested_at = float("-inf")

    async def open(self, connection: Connection) -> None:
        """Raises HostFault. A host that timed out while we or its peers were slow is asked once more."""
        asked = time.monotonic()
        try:
            await self._open_in_turn(connection)
        except HostFault as fault:
            if fault.status != "timeout" or self._congested_at < asked:
                raise
            await self._open_in_turn(connection)

    def lead(self) -> float:
        """The seconds in which a request reaches every host that answered, judging by how the probes went."""
        slowest = busy = reached = 0.0
        for asked, answered in sorted(self._answers):
            slowest = max(slowest, answered - asked)
            busy += max(0.0, answered - max(asked, reached))
            reached = max(reached, answered)
        return _MIN_LEAD_S + max(slowest, busy * _REQUEST_TO_PROBE)

    async def _open_in_turn(self, connection: Connection) -> None:
        await self._turns.acquire()
        asked = time.monotonic()
        holds_turn = True

        def end_turn() -> None:
            nonlocal holds_turn
            if holds_turn:
                holds_turn = False
                self._turns.release()
                self._note_delay(time.monotonic() - asked - _TURN_S)

        timer = asyncio.get_running_loop().call_later(_TURN_S, end_turn)
        try:
            await connection.open()
        finally:
            timer.cancel()
            end_turn()
        self._answers.append((asked, time.monotonic()))
        self._note_delay(time.monotonic() - asked)

    def _note_delay(self, seconds: float) -> None:
        if seconds > self._timeout / 3:
            self._congested_at = time.monotonic()
