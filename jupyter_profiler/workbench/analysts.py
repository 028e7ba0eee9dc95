"""A few analyst processes, started on demand and ended when idle."""

from __future__ import annotations

import asyncio
import contextlib
import json
import os
import signal
import sys
from collections.abc import Callable
from typing import Any

from .. import errors

_MOST_ANALYSTS = 4
_IDLE_S = 600
# A viewport query that is given up ends soon by itself, and its process holds the open trace.
_ABANDONED_GRACE_S = 1.0
Progress = Callable[[int, int], None]


class _Analyst:
    def __init__(self) -> None:
        self.topic: object = None
        self.holds_timeline = False
        self.claims = 0
        self._turn = asyncio.Lock()
        self._process: asyncio.subprocess.Process | None = None
        self._idle_timer: asyncio.TimerHandle | None = None

    async def ask(self, request: dict[str, Any] | None, progress: Progress) -> bytes:
        """With no request, only makes sure that the process is running."""
        self.claims += 1
        try:
            async with self._turn:
                exchange = asyncio.ensure_future(self._exchange(request, progress))
                try:
                    return await asyncio.shield(exchange)
                except asyncio.CancelledError:
                    await self._abandon(exchange)
                    raise
        finally:
            self.claims -= 1
            if self._idle_timer:
                self._idle_timer.cancel()
            self._idle_timer = asyncio.get_running_loop().call_later(_IDLE_S, self._end_if_idle)

    def end(self) -> None:
        if self._process is not None:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
            assert self._process.stdin is not None
            self._process.stdin.close()
        self._process = None

    def _end_if_idle(self) -> None:
        if not self.claims:
            self.end()

    async def _abandon(self, exchange: asyncio.Future[bytes]) -> None:
        exchange.add_done_callback(lambda done: done.cancelled() or done.exception())
        try:
            await asyncio.wait([exchange], timeout=_ABANDONED_GRACE_S)
        finally:
            if exchange.cancel():
                self.end()

    async def _exchange(self, request: dict[str, Any] | None, progress: Progress) -> bytes:
        if self._process is None or self._process.returncode is not None:
            self._process = await asyncio.create_subprocess_exec(
                *(sys.executable, "-m", f"{__package__}.analyst"),
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                # Not the server's root, where a user's random.py would be imported in place of Python's.
                cwd=os.path.dirname(os.path.dirname(errors.__file__)),
                start_new_session=True,
                limit=1 << 22,
            )
        if request is None:
            return b""
        requests, replies = self._process.stdin, self._process.stdout
        assert requests is not None and replies is not None
        try:
            requests.write(json.dumps(request).encode() + b"\n")
            while "progress" in (header := json.loads(await replies.readuntil())):
                progress(*header["progress"])
            if "bytes" in header:
                return await replies.readexactly(header["bytes"])
        except (asyncio.IncompleteReadError, ConnectionError) as error:
            self.end()
            raise errors.ProfilerError(
                "The process that was reading the trace crashed or ran out of memory.",
                "Try again; if it recurs, free some memory or open a shorter trace.",
            ) from error
        kind, cause, remedy = header["error"]
        raise getattr(errors, kind)(cause, remedy)


class Analysts:
    def __init__(self) -> None:
        self._analysts: list[_Analyst] = []
        """The one used longest ago comes first."""

    async def ask(self, request: dict[str, Any], progress: Progress) -> bytes:
        """What a tab asks about a run goes back to the process that has read it."""
        topic = (request["question"] in ("report", "view", "timeline"), request["paths"])
        analyst = next((analyst for analyst in self._analysts if analyst.topic == topic), None)
        if analyst is None:
            analyst = self._free()
            analyst.topic, analyst.holds_timeline = topic, False
        analyst.holds_timeline |= request["question"] == "timeline"
        self._analysts.remove(analyst)
        self._analysts.append(analyst)
        return await analyst.ask(request, progress)

    async def warm_up(self) -> None:
        """Spares the first report the wait for Python's imports."""
        if not any(analyst.claims for analyst in self._analysts):
            await self._free().ask(None, lambda done, total: None)

    def close(self) -> None:
        for analyst in self._analysts:
            analyst.end()

    def _free(self) -> _Analyst:
        for analyst in self._analysts:
            if not analyst.claims and not analyst.holds_timeline:
                return analyst
        if len(self._analysts) < _MOST_ANALYSTS:
            self._analysts.append(_Analyst())
            return self._analysts[-1]
        return min(self._analysts, key=lambda analyst: analyst.claims)
