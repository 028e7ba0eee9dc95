"""The loop: capture, measure, set beside the baseline, keep or let go."""

from __future__ import annotations

import asyncio
import contextlib
import time
from collections import deque
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from statistics import median
from typing import Any

from ..config import Profiler
from ..errors import InputError, ProfilerError
from ..recording.coordinator import Coordinator
from ..recording.options import CaptureOptions
from ..store.manifest import timestamp
from ..units import parse_integer, parse_seconds
from .keeping import Keeper

# Short windows of one healthy job differ by up to a tenth.
_SIGNIFICANT_CHANGE = 0.15
# Steps this much slower leave too few in a window for an interval, and need none.
_OBVIOUS_CHANGE = 1.0
# A job that stays slow must not fill the disk.
_MOST_PINNED = 100
_MOST_BEATS_REMEMBERED = 10_000
Json = dict[str, Any]
StartCapture = Callable[[CaptureOptions], Awaitable[Coordinator]]
Analyse = Callable[[str, list[str]], Awaitable[Json]]
"""Answers `report` for one run id, or `compare` for two."""


@dataclass(frozen=True)
class WatchPlan:
    options: CaptureOptions
    every: float
    keep: int
    count: int | None

    @classmethod
    def parse(cls, given: Mapping[str, Any], profiler: Profiler) -> WatchPlan:
        chosen: dict[str, Any] = {"every": "5m", "keep": 20}
        chosen |= {key: value for key, value in given.items() if value is not None}
        options = CaptureOptions.parse(chosen, profiler)
        every = parse_seconds(chosen["every"], "interval")
        if every < options.duration:
            raise InputError(
                f"The interval of {every:g} s is shorter than the capture of {options.duration:g} s.",
                "Capture less often, or for less time.",
            )
        count = parse_integer(chosen["count"], "count", 1, 10**9) if "count" in chosen else None
        return cls(options, every, parse_integer(chosen["keep"], "number of runs to keep", 1, 10**6), count)


@dataclass
class Beat:
    started: str
    status: str = "skipped"
    """skipped, baseline, normal or slow; or unmeasured, with a trace but no step time."""
    id: str | None = None
    """The run, while it is kept."""
    step_ms: float | None = None
    step_change: float | None = None
    baseline: str | None = None
    pinned: bool = False
    message: str = ""


class Watch:
    """Lives on the background loop."""

    def __init__(
        self,
        plan: WatchPlan,
        logdir: str,
        start: StartCapture,
        analyse: Analyse,
        tell: Callable[[Beat], None],
    ) -> None:
        self.plan = plan
        self.beats: deque[Beat] = deque(maxlen=_MOST_BEATS_REMEMBERED)
        self._keeper = Keeper(logdir, plan.keep)
        self._start, self._analyse, self._tell = start, analyse, tell
        self._baseline: Beat | None = None
        self._was_faster = False
        self._pins = 0
        self._stopping = asyncio.Event()
        self._capture: Coordinator | None = None

    async def begin(self) -> asyncio.Future[None]:
        """Raises if the first capture is refused. After that, nothing but `stop` or the count ends it."""
        self._capture = await self._start(self.plan.options)
        return asyncio.ensure_future(self._run())

    def stop(self) -> None:
        self._stopping.set()
        if self._capture:
            self._capture.cancel()

    async def _run(self) -> None:
        began, done = time.monotonic(), 0
        while not self._stopping.is_set():
            await self._beat()
            done += 1
            if done == self.plan.count:
                break
            # A beat that overran gives up the turns that it missed.
            pause = self.plan.every - (time.monotonic() - began) % self.plan.every
            with contextlib.suppress(asyncio.TimeoutError):
                await asyncio.wait_for(self._stopping.wait(), pause)
        with contextlib.suppress(ProfilerError, OSError):
            await self._prune(spared=None)

    async def _beat(self) -> None:
        beat = Beat(timestamp(time.time()))
        try:
            capture = self._capture = self._capture or await self._start(self.plan.options)
            capture.manifest.metadata["watch"] = self._keeper.watch_id
            await capture.finished()
            state, self._capture = capture.to_json(), None
            if state["status"] == "cancelled" and self._stopping.is_set():
                return
            if capture.path is None:
                beat.message = state.get("error", "The capture was cancelled.")
            else:
                beat.status, beat.id = "unmeasured", state["id"]
                self._keeper.add(state["id"])
                await self._measure(beat, state["id"])
                beat.message += f" {capture.manifest.summary()}" * (state["status"] == "partial")
        except (ProfilerError, OSError) as error:
            beat.message = str(error)
        self.beats.append(beat)
        try:
            await self._prune(spared=self._baseline.id if self._baseline else None)
        except (ProfilerError, OSError) as error:
            beat.message += f" Old runs could not be removed: {error}"
        beat.message = beat.message.strip()
        self._tell(beat)

    async def _measure(self, beat: Beat, run_id: str) -> None:
        report = await self._analyse("report", [run_id])
        if times := [host["steps"]["median_ms"] for host in report["hosts"] if host["steps"]]:
            beat.step_ms = median(times)
        baseline = self._baseline
        if baseline is None or baseline.id is None:
            beat.message = report["verdict"]
            if beat.step_ms:
                beat.status, self._baseline = "baseline", beat
            return
        beat.baseline = baseline.id
        if beat.step_ms is None:
            await self._pin(
                beat, baseline, f"No whole step fits where the baseline's did. {report['verdict']}"
            )
            return
        try:
            comparison = await self._analyse("compare", [baseline.id, run_id])
        except InputError:  # Someone deleted the baseline.
            beat.status, beat.baseline, self._baseline = "baseline", None, beat
            return
        await self._judge(beat, baseline, comparison)

    async def _judge(self, beat: Beat, baseline: Beat, comparison: Json) -> None:
        change = beat.step_change = comparison["step_change"]
        beat.status = "normal"
        is_faster = comparison["verdict"] == "faster" and change <= -_SIGNIFICANT_CHANGE
        # A job's first minutes are often slow, and would hide a later slowdown. One lucky window proves little.
        if is_faster and self._was_faster:
            beat.status, self._baseline, is_faster = "baseline", beat, False
        self._was_faster = is_faster
        if change >= (_SIGNIFICANT_CHANGE if comparison["verdict"] == "slower" else _OBVIOUS_CHANGE):
            news = (finding["message"] for finding in comparison["findings_new"][:1])
            await self._pin(beat, baseline, " ".join([comparison["message"], *news]))

    async def _pin(self, beat: Beat, baseline: Beat, message: str) -> None:
        beat.status, beat.message = "slow", message
        if self._pins == _MOST_PINNED:
            beat.message += f" It is not pinned, since {_MOST_PINNED} runs are already."
            return
        self._pins += 1
        for kept, reason in ((beat, message), (baseline, "The baseline of a slow window.")):
            assert kept.id is not None
            await asyncio.to_thread(self._keeper.pin, kept.id, reason)
            kept.pinned = True

    async def _prune(self, spared: str | None) -> None:
        removed = await asyncio.to_thread(self._keeper.prune, spared)
        for beat in self.beats:
            if beat.id in removed:
                beat.id = None
