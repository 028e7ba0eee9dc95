"""One capture of many hosts: connect, start together, collect, publish."""

from __future__ import annotations

import asyncio
import contextlib
import logging
import time
import uuid
from collections.abc import Callable, Container, Sequence
from typing import Any

from ..cluster.allowlist import check_allowed
from ..cluster.discovery import no_hosts_error
from ..cluster.host import Host
from ..config import Profiler
from ..errors import ProfilerError
from ..store.hooks import active_hooks
from ..store.layout import XSPACE
from ..store.logdir import LogDir
from ..store.manifest import HostResult, Manifest, timestamp
from ..store.staging import StagedRun
from . import descriptors, faults
from .client import Connection, Delivery
from .dialling import Dialler
from .lateness import late_start_note
from .options import CaptureOptions

_log = logging.getLogger(__name__)
# An observer reads every host's state, so news of single hosts is passed on together.
_NEWS_PAUSE_S = 0.1
_RETRY_PAUSE_S = 0.5
# Memory follows this many traces, however many hosts there are.
_CONCURRENT_READS = 16
# A network file system can take a moment to show another machine's file.
_DELIVERY_PAUSES_S = (0, 0.1, 0.4, 1.0)
_NO_ALLOCATIONS = (
    "PyTorch records allocations only on the thread that starts its profiler, so this trace has shapes alone. "
    "Use jp.profile(memory=True) in the job."
)
_IN_PROGRESS = ("connecting", "waiting", "recording", "collecting")


class Coordinator:
    """Lives on the background loop. Make one with `start`."""

    def __init__(
        self, hosts: Sequence[Host], options: CaptureOptions, profiler: Profiler, staged: StagedRun
    ) -> None:
        self.manifest = staged.manifest
        self.path: str | None = None
        self.error: ProfilerError | None = None
        self.on_change: Callable[[Coordinator], None] = lambda _: None
        self._options = options
        self._profiler = profiler
        self._staged = staged
        self._connections = {host.name: Connection(host, profiler) for host in hosts}
        self._reads = asyncio.Semaphore(_CONCURRENT_READS)
        self._stopping = asyncio.Event()
        self._phase = "connecting"
        self._start_time: float | None = None
        self._cancelled = False
        self._news: asyncio.TimerHandle | None = None
        self._gathering = asyncio.ensure_future(self._gather_traces())
        self._finishing = asyncio.ensure_future(self._finish())

    @classmethod
    async def start(
        cls, hosts: Sequence[Host], options: CaptureOptions, profiler: Profiler, taken: Container[str] = ()
    ) -> Coordinator:
        """Raises before any tracing if a host is not allowed, they are too many, or the log dir cannot be written."""
        if not hosts:
            raise no_hosts_error(profiler)
        for host in hosts:
            check_allowed(host, profiler)
        manifest = Manifest(
            label=options.label,
            started=timestamp(time.time()),
            duration_ms=round(options.duration * 1000),
            options=options.to_json(),
            hosts=[HostResult(h.name, h.address, "connecting", role=h.role, index=h.index) for h in hosts],
        )
        location = profiler.find_logdir().value
        descriptors.limit.reserve(len(hosts))
        try:
            staged = await asyncio.to_thread(
                lambda: StagedRun.begin(LogDir(location), manifest, taken, active_hooks(profiler))
            )
        except BaseException:
            descriptors.limit.release(len(hosts))
            raise
        return cls(hosts, options, profiler, staged)

    @property
    def running(self) -> bool:
        return not self._finishing.done()

    async def finished(self) -> None:
        await asyncio.shield(self._finishing)

    async def tensorboard_reply(self) -> dict[str, Any]:
        """Waits for the end. Raises if no trace came."""
        await self.finished()
        if self.path is None:
            raise self.error or ProfilerError(self.manifest.summary())
        return {"result": f"{self.manifest.summary()} The run is {self.path}", "capture": self.to_json()}

    def stop(self) -> None:
        """Ends the capture early and keeps what has been recorded."""
        if self._start_time is None:
            self.cancel()
        self._stopping.set()

    def cancel(self) -> None:
        """Frees the workers and keeps nothing, unless the run is already being published."""
        self._cancelled |= self._gathering.cancel()

    def to_json(self) -> dict[str, Any]:
        state = {**self.manifest.to_json(), "path": self.path}
        if self._phase:
            elapsed = time.time() - self._start_time if self._start_time else 0
            progress = min(1.0, max(0.0, elapsed / self._options.duration))
            state |= {"status": "running", "phase": self._phase, "progress": progress}
        elif self.manifest.status == "failed":
            state["error"] = str(self.error or self.manifest.summary())
        return state

    async def _finish(self) -> None:
        await asyncio.wait([self._gathering])
        await asyncio.gather(*(connection.close() for connection in self._connections.values()))
        try:
            if self._cancelled:
                self.manifest.status = "cancelled"
                for host in self.manifest.hosts:
                    host.fail("cancelled", "The capture was cancelled.")
                await asyncio.to_thread(self._staged.discard)
            else:
                if crash := self._gathering.exception():
                    self._blame(crash, self._hosts(*_IN_PROGRESS))
                self._enter("saving")
                self.path = await asyncio.to_thread(self._staged.publish)
        except ProfilerError as error:
            self.error = error
        finally:
            descriptors.limit.release(len(self.manifest.hosts))
            self._connections.clear()
            self._enter("")

    async def _gather_traces(self) -> None:
        not_before = time.time() + self._options.delay
        for retries_left in range(self._options.retries, -1, -1):
            dialler = Dialler(self._profiler.connect_timeout)
            await asyncio.gather(*(self._connect(host, dialler) for host in self._hosts("connecting")))
            if not self._hosts("waiting"):
                return
            lead = dialler.lead()
            self._enter("waiting")
            await asyncio.sleep(not_before - lead - time.time())
            await self._record_window(time.time() + lead)
            # Hosts must share one window, so it is tried again only when it gave nothing.
            again = self._hosts("idle", "busy")
            if not (retries_left and again) or self._hosts("ok") or self._stopping.is_set():
                return
            self._start_time = None
            self._enter("connecting", again)
            await asyncio.sleep(_RETRY_PAUSE_S)

    async def _connect(self, host: HostResult, dialler: Dialler) -> None:
        for retries_left in range(self._options.retries, -1, -1):
            try:
                await dialler.open(self._connections[host.name])
            except faults.HostFault as fault:
                if fault.status != "unreachable" or not retries_left:
                    host.fail(fault.status, fault.message)
                    return
                await asyncio.sleep(_RETRY_PAUSE_S)
            else:
                host.status, host.message = "waiting", ""
                if agent := self._connections[host.name].agent:
                    host.clock_offset_ns = agent.clock_offset_ns
                    if host.role is None and agent.rank is not None:
                        host.role, host.index = "rank", agent.rank
                return

    async def _record_window(self, start: float) -> None:
        self._start_time = start
        self.manifest.started = timestamp(start)
        session_id = uuid.uuid4().hex
        deadline = asyncio.ensure_future(self._keep_time(start, session_id))
        try:
            hosts = self._hosts("waiting")
            await asyncio.gather(*(self._record(host, start, session_id, deadline) for host in hosts))
        finally:
            deadline.cancel()

    async def _keep_time(self, start: float, session_id: str) -> None:
        """Follows the window, passes on a stop, and ends when the hosts' time is up."""
        await asyncio.sleep(start - time.time())
        self._enter("recording", self._hosts("waiting"))
        with contextlib.suppress(asyncio.TimeoutError):
            await asyncio.wait_for(self._stopping.wait(), start + self._options.duration - time.time())
        recorded = min(self._options.duration, time.time() - start)
        recording = self._hosts("recording")
        self._enter("collecting", recording)
        if self._stopping.is_set():
            self.manifest.duration_ms = round(recorded * 1000)
            await asyncio.gather(*(self._connections[host.name].stop(session_id) for host in recording))
        # Collecting can take a worker as long again as recording did.
        await asyncio.sleep(recorded + self._profiler.collect_timeout)

    async def _record(
        self, host: HostResult, start: float, session_id: str, deadline: asyncio.Future[None]
    ) -> None:
        connection = self._connections[host.name]
        try:
            delivery = Delivery(self._staged.incoming, session_id, self._staged.stems[host.name])
            pending = connection.request(start, self._options, delivery)
            # Each host waits on a future of its own: leaving a shared one takes a search through all the others.
            await pending.wait(asyncio.shield(deadline))
            async with self._reads:
                data, suffix = await pending.read()
                if data:
                    await asyncio.to_thread(self._save, host, start, data, suffix)
            if not data:
                await self._collect_file(host, start, session_id)
        except faults.HostFault as fault:
            host.fail(fault.status, fault.message)
        except Exception as error:
            self._blame(error, [host])
        await connection.close()
        self._news = self._news or asyncio.get_running_loop().call_later(_NEWS_PAUSE_S, self._notify)

    def _save(self, host: HostResult, start: float, data: bytes, suffix: str = XSPACE) -> None:
        if self._connections[host.name].agent:
            note = _NO_ALLOCATIONS if self._options.memory and suffix != XSPACE else ""
        else:
            note = late_start_note(data, start)
        self._staged.save(host, data, suffix)
        host.message = host.message or note

    async def _collect_file(self, host: HostResult, start: float, session_id: str) -> None:
        for pause in _DELIVERY_PAUSES_S:
            await asyncio.sleep(pause)
            async with self._reads:
                data = await asyncio.to_thread(self._staged.take_delivery, session_id, host)
                if data == b"":
                    raise faults.too_large()
                if data:
                    return await asyncio.to_thread(self._save, host, start, data)
        raise faults.not_delivered(f"wrote it on its own disk, under {self._staged.incoming}")

    def _hosts(self, *statuses: str) -> list[HostResult]:
        return [host for host in self.manifest.hosts if host.status in statuses]

    def _enter(self, phase: str, hosts: Sequence[HostResult] = ()) -> None:
        self._phase = phase
        for host in hosts:
            host.status = phase
        self._notify()

    def _notify(self) -> None:
        if self._news:
            self._news.cancel()
            self._news = None
        try:
            self.on_change(self)
        except Exception:
            _log.exception("A progress observer failed")

    @staticmethod
    def _blame(error: BaseException, hosts: Sequence[HostResult]) -> None:
        """A fault of our own costs the hosts that it touched, never the traces already received."""
        _log.error("A capture met an unexpected error", exc_info=error)
        for host in hosts:
            host.fail("error", f"The capture failed unexpectedly: {error!r}. Please report this.")
