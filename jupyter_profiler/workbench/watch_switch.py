"""The sidebar's one watch, which goes on when the page is closed."""

from __future__ import annotations

import asyncio
import json
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import asdict
from functools import partial
from typing import Any

from ..config import Profiler
from ..errors import InputError
from ..recording.coordinator import Coordinator
from ..recording.options import CaptureOptions
from ..watching import Watch, WatchPlan
from .reports import Reports

Json = dict[str, Any]


class WatchSwitch:
    def __init__(
        self,
        profiler: Profiler,
        start: Callable[[object, CaptureOptions], Awaitable[Coordinator]],
        reports: Reports,
    ) -> None:
        self._profiler = profiler
        self._start = start
        self._reports = reports
        self._watch: Watch | None = None
        self._running: asyncio.Future[None] | None = None
        self._switching = asyncio.Lock()

    async def state(self) -> Json:
        """The beats of the last watch stay on show after it ends."""
        if self._watch is None:
            return {"running": False, "beats": []}
        plan = self._watch.plan
        return {
            "running": self._is_running(),
            "every_s": plan.every,
            "duration_s": plan.options.duration,
            "keep": plan.keep,
            "beats": [asdict(beat) for beat in self._watch.beats],
        }

    async def turn_on(self, request: Mapping[str, Any]) -> Json:
        """Without `hosts`, each beat takes all that are listed then."""
        async with self._switching:
            if self._is_running():
                raise InputError("A watch is already running.", "Stop it first.")
            plan = WatchPlan.parse({**request, "label": request.get("label") or "watch"}, self._profiler)
            start = partial(self._start, request.get("hosts"))
            watch = Watch(plan, self._profiler.find_logdir().value, start, self._analyse, lambda beat: None)
            self._running, self._watch = await watch.begin(), watch
        return await self.state()

    async def turn_off(self) -> Json:
        async with self._switching:
            if self._watch and self._running:
                self._watch.stop()
                await asyncio.wait([self._running])
        return await self.state()

    def _is_running(self) -> bool:
        return self._running is not None and not self._running.done()

    async def _analyse(self, question: str, run_ids: list[str]) -> Json:
        return json.loads(await self._reports.of_runs(question, run_ids, {}, ""))
