"""Capturing from Python."""

from __future__ import annotations

import asyncio
import warnings
from collections.abc import Callable, Mapping
from concurrent.futures import Future, wait
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .cluster.discovery import discover
from .cluster.subset import Subset, Words
from .config import Hosts, PathLike, Profiler, load_profiler
from .errors import ProfilerError
from .recording import loop
from .recording.coordinator import Coordinator
from .recording.options import CaptureOptions
from .store.manifest import HostResult, Manifest
from .units import Duration

if TYPE_CHECKING:
    from .analysis.profile import Profile


class Capture:
    """The outcome of a capture. `path` is its run folder, or None if no host gave a trace."""

    def __init__(self, state: Mapping[str, Any]) -> None:
        self._state = dict(state)
        self._manifest = Manifest.from_json(state)
        location: str | None = state["path"]
        self.path: Path | str | None = Path(location) if location and "://" not in location else location
        self.id: str = self._manifest.id
        self.status: str = self._manifest.status
        self.hosts: list[HostResult] = self._manifest.hosts

    def load(self) -> Profile:
        from .analysis.profile import load

        if self.path is None:
            raise ProfilerError(f"This capture saved nothing. {self._manifest.summary()}")
        return load(self.path)

    def to_json(self) -> dict[str, Any]:
        """The manifest, with `path`."""
        return dict(self._state)

    def __repr__(self) -> str:
        where = f" {self.path}" if self.path else ""
        return f"<Capture {self.status}{where}: {self._manifest.summary()}>"


def capture(
    hosts: Hosts | None = None,
    duration: Duration = "2s",
    logdir: PathLike | None = None,
    *,
    port: int | None = None,
    role: Words = None,
    match: Words = None,
    sample: int | None = None,
    label: str = "",
    delay: Duration = 0,
    retries: int = 0,
    host_tracer_level: int = 2,
    device_tracer_level: int = 1,
    python_tracer_level: int = 0,
    memory: bool = False,
) -> Capture:
    """Traces every host at the same instant, into the log dir.

    `role`, `match` (a pattern such as "gpu0*") and `sample` (a count) choose a part of the hosts.

    Warns if a host gave no trace; its status and message are in the result. An interrupt stops the
    capture early, saves what was recorded, and is then raised again.
    """
    profiler = load_profiler(hosts, logdir, port, subset=Subset.parse(role, match, sample))
    running = RunningCapture(profiler, locals())
    try:
        return _warn_of_missing_hosts(running.result())
    except KeyboardInterrupt:
        if (kept := running.stop_and_wait()).path:
            warnings.warn(f"The interrupted capture is in {kept.path}.", RuntimeWarning, stacklevel=2)
        raise


async def capture_async(
    hosts: Hosts | None = None,
    duration: Duration = "2s",
    logdir: PathLike | None = None,
    *,
    port: int | None = None,
    role: Words = None,
    match: Words = None,
    sample: int | None = None,
    **options: Any,
) -> Capture:
    """As `capture`, without blocking the event loop. Cancelling it frees the workers and keeps nothing."""
    if unknown := options.keys() - CaptureOptions.__annotations__.keys():
        raise TypeError(f"capture_async() got an unexpected keyword argument {min(unknown)!r}")
    profiler = load_profiler(hosts, logdir, port, subset=Subset.parse(role, match, sample))
    running = RunningCapture(profiler, {**options, "duration": duration})
    try:
        return _warn_of_missing_hosts(await asyncio.shield(asyncio.wrap_future(running.future)))
    except asyncio.CancelledError:
        running.cancel()
        raise


class RunningCapture:
    """A capture on the background loop, as another thread sees it."""

    def __init__(self, profiler: Profiler, options: Mapping[str, Any]) -> None:
        self._started = loop.submit(self._start(profiler, CaptureOptions.parse(options, profiler)))
        self.future: Future[Capture] = loop.submit(self._outcome())

    def result(self, watch: Callable[[dict[str, Any]], None] | None = None) -> Capture:
        """Waits, calling `watch` with the state ten times a second."""
        while watch and not self.future.done():
            watch(self._started.result().to_json())
            wait([self.future], timeout=0.1)
        return self.future.result()

    def stop_and_wait(self) -> Capture:
        """Stops early and keeps the traces. An interrupt meanwhile cancels instead."""
        loop.submit(self._tell(Coordinator.stop))
        try:
            return self.future.result()
        except KeyboardInterrupt:
            self.cancel()
            return self.future.result()

    def cancel(self) -> None:
        loop.submit(self._tell(Coordinator.cancel))

    @staticmethod
    async def _start(profiler: Profiler, options: CaptureOptions) -> Coordinator:
        return await Coordinator.start(await asyncio.to_thread(discover, profiler), options, profiler)

    async def _tell(self, action: Callable[[Coordinator], None]) -> None:
        action(await asyncio.wrap_future(self._started))

    async def _outcome(self) -> Capture:
        coordinator = await asyncio.wrap_future(self._started)
        await coordinator.finished()
        if coordinator.error:
            raise coordinator.error
        return Capture(coordinator.to_json())


def _warn_of_missing_hosts(result: Capture) -> Capture:
    if result.status != "complete":
        warnings.warn(result._manifest.summary(), RuntimeWarning, stacklevel=3)
    return result
