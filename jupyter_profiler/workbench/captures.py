"""The hosts, the captures in flight and the history of one log dir."""

from __future__ import annotations

import asyncio
import json
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import IO, Any

from ..cluster.host import Host
from ..config import Profiler
from ..errors import InputError, ProfilerError, quoted
from ..recording.coordinator import Coordinator
from ..recording.health import probe_hosts
from ..recording.options import CaptureOptions, options_from_tensorboard
from ..store.logdir import LogDir, Run
from ..store.staging import recover
from .reports import Reports
from .roster import Clusters, Roster
from .watch_switch import WatchSwitch

Json = dict[str, Any]
# Captures that published nothing exist only here.
_REMEMBERED_FAILURES = 20


class Workbench:
    def __init__(
        self, profiler: Profiler, on_change: Callable[[Json], None] | None = None, clusters: Clusters = list
    ) -> None:
        self._profiler = profiler
        self._on_change = on_change
        self._roster = Roster(profiler, clusters)
        self.reports = Reports(profiler)
        self.watch = WatchSwitch(profiler, self._start, self.reports)
        self._unpublished: dict[str, Coordinator] = {}

    async def settings(self) -> Json:
        return {"logdir": self._profiler.find_logdir().value, "max_duration_s": self._profiler.max_duration}

    async def hosts(self) -> list[Json]:
        sources = await asyncio.to_thread(self._roster.sources)
        probed = await asyncio.gather(*(probe_hosts(source.hosts, self._profiler) for source in sources))
        rows = []
        for source, results in zip(sources, probed, strict=True):
            if source.error:
                unread = {"name": source.entry or source.name, "address": "", "role": None, "index": None}
                results.append({**unread, "status": "error", "message": str(source.error)})
            rows += [{**row, "source": source.name, "entry": source.entry} for row in results]
        return rows

    async def add_hosts(self, text: object) -> None:
        await asyncio.to_thread(self._roster.add, text)

    async def remove_host(self, entry: str) -> None:
        await asyncio.to_thread(self._roster.remove, entry)

    async def captures(self) -> list[Json]:
        # Taken first, so that a capture published during the listing is in one of the two.
        states = [coordinator.to_json() for coordinator in reversed(self._unpublished.values())]
        runs = [run.to_json() for run in await asyncio.to_thread(self._recover_and_list)]
        if runs:
            await self.reports.analysts.warm_up()
        published = {run["id"] for run in runs}
        # An upload that failed may have been finished since.
        self._unpublished = {
            key: c for key, c in self._unpublished.items() if c.running or key not in published
        }
        states = [state for state in states if state["id"] not in published]
        running = [state for state in states if state["status"] == "running"]
        for state in reversed([state for state in states if state["status"] != "running"]):
            older = (at for at, run in enumerate(runs) if run["started"] < state["started"])
            runs.insert(next(older, len(runs)), state)
        return running + runs

    async def options(self, request: Mapping[str, Any]) -> CaptureOptions:
        return CaptureOptions.parse(request, self._profiler)

    async def start(self, request: Mapping[str, Any]) -> Json:
        return (await self._start(request.get("hosts"), await self.options(request))).to_json()

    async def start_on(self, host: Host, options: CaptureOptions) -> Json:
        """Captures one host that need not be listed. Without a label, the run takes its name."""
        return (await self._coordinate([host], replace(options, label=options.label or host.name))).to_json()

    async def capture_for_tensorboard(self, query: Mapping[str, str]) -> Json:
        options = options_from_tensorboard(query, self._profiler)
        coordinator = await self._start(query.get("service_addr", "").strip() or None, options)
        return await coordinator.tensorboard_reply()

    async def capture(self, capture_id: str) -> Json:
        if coordinator := self._unpublished.get(capture_id):
            return coordinator.to_json()
        return (await self.run(capture_id)).to_json()

    async def run(self, capture_id: str) -> Run:
        return await asyncio.to_thread(lambda: self._logdir().run(capture_id))

    async def stop(self, capture_id: str) -> Json:
        if coordinator := self._unpublished.get(capture_id):
            coordinator.stop()
        return await self.capture(capture_id)

    async def cancel(self, capture_id: str) -> Json:
        if coordinator := self._unpublished.get(capture_id):
            coordinator.cancel()
            await coordinator.finished()
        return await self.capture(capture_id)

    async def delete(self, capture_id: str) -> None:
        coordinator = self._unpublished.get(capture_id)
        if coordinator is None:
            await asyncio.to_thread(lambda: self._logdir().delete(capture_id))
        elif coordinator.running:
            raise InputError(f"The capture {quoted(capture_id)} is running.", "Stop or cancel it first.")
        else:
            del self._unpublished[capture_id]

    async def archive(self, capture_id: str) -> IO[bytes]:
        try:
            return await asyncio.to_thread(lambda: self._logdir().archive(capture_id))
        except OSError as error:
            raise ProfilerError(f"The run cannot be packed: {error}.", "Copy its folder instead.") from error

    async def analyse(self, question: str, capture_id: str) -> Json:
        return json.loads(await self.reports.of_runs(question, [capture_id], {}, ""))

    async def close(self) -> None:
        """Saves what running captures have recorded so far."""
        await self.watch.turn_off()
        self.reports.analysts.close()
        coordinators = list(self._unpublished.values())
        for coordinator in coordinators:
            coordinator.stop()
        await asyncio.gather(*(coordinator.finished() for coordinator in coordinators))

    async def _start(self, wanted: object, options: CaptureOptions) -> Coordinator:
        return await self._coordinate(await asyncio.to_thread(self._roster.select, wanted), options)

    async def _coordinate(self, hosts: list[Host], options: CaptureOptions) -> Coordinator:
        coordinator = await Coordinator.start(hosts, options, self._profiler, taken=self._unpublished)
        coordinator.on_change = self._changed
        self._unpublished[coordinator.manifest.id] = coordinator
        ended = [key for key, other in self._unpublished.items() if not other.running]
        for key in ended[:-_REMEMBERED_FAILURES]:
            del self._unpublished[key]
        return coordinator

    def _changed(self, coordinator: Coordinator) -> None:
        if coordinator.path:
            self._unpublished = {key: c for key, c in self._unpublished.items() if c is not coordinator}
        if self._on_change:
            self._on_change(coordinator.to_json())

    def _logdir(self) -> LogDir:
        return LogDir(self._profiler.find_logdir().value)

    def _recover_and_list(self) -> list[Run]:
        logdir = self._logdir()
        recover(logdir)
        return logdir.runs()
