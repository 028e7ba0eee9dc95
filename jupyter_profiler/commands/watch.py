from __future__ import annotations

import asyncio
import queue
from dataclasses import asdict
from typing import Any

import click

from ..analysis.profile import compare, load
from ..cluster.discovery import discover
from ..config import Profiler
from ..errors import ProfilerError
from ..recording import loop
from ..recording.coordinator import Coordinator
from ..recording.options import CaptureOptions
from ..store.logdir import LogDir
from ..watching import Beat, Watch, WatchPlan
from .arguments import cluster_options, json_option, logdir_option
from .screen import Screen, pass_screen, printable

_BASELINE_BAR = 12
_LONGEST_BAR = 40


@click.command()
@cluster_options
@logdir_option
@click.option("--every", metavar="TIME", help="How often to capture.  [default: 5m]")
@click.option("--duration", metavar="TIME", help="How long each capture is.  [default: 2s]")
@click.option("--keep", metavar="N", help="How many of this watch's unpinned runs stay.  [default: 20]")
@click.option("--count", metavar="N", help="End after N captures, skipped ones too.")
@click.option("--label", metavar="TEXT", default="watch", help="A note to know the runs by.")
@json_option
@pass_screen
def watch(screen: Screen, profiler: Profiler, as_json: bool, **given: Any) -> None:
    """Capture again and again, and pin the windows that are slower than the baseline.

    An interrupt ends it.
    """
    logdir = profiler.find_logdir().value
    news: queue.SimpleQueue[Beat | None] = queue.SimpleQueue()

    async def start(options: CaptureOptions) -> Coordinator:
        return await Coordinator.start(await asyncio.to_thread(discover, profiler), options, profiler)

    async def analyse(question: str, run_ids: list[str]) -> dict[str, Any]:
        return await asyncio.to_thread(_analyse, logdir, question, run_ids)

    async def run() -> None:
        await (await watcher.begin())

    async def stop() -> None:
        watcher.stop()

    watcher = Watch(WatchPlan.parse(given, profiler), logdir, start, analyse, news.put)
    running = loop.submit(run())
    running.add_done_callback(lambda _: news.put(None))
    try:
        for beat in iter(news.get, None):
            click.echo(printable(_line(beat)), err=as_json)
    except KeyboardInterrupt:
        loop.submit(stop())
    running.result()
    if as_json:
        screen.show_json([asdict(beat) for beat in watcher.beats])
    if watcher.beats and all(beat.status == "skipped" for beat in watcher.beats):
        raise ProfilerError("No capture of this watch gave a trace.", "`jupyter-profiler hosts` says why.")


def _analyse(logdir: str, question: str, run_ids: list[str]) -> dict[str, Any]:
    paths = [LogDir(logdir).run(run_id).path for run_id in run_ids]
    return (compare(*paths) if question == "compare" else load(paths).report()).to_json()


def _line(beat: Beat) -> str:
    """The bars of successive lines chart the step time."""
    clock = beat.started[11:19]
    if beat.step_ms is None:
        return f"{clock}  {beat.status}  {beat.id or ''} {beat.message}"
    bar = "#" * min(_LONGEST_BAR, max(1, round(_BASELINE_BAR * (1 + (beat.step_change or 0)))))
    status = "SLOW, pinned" if beat.status == "slow" and beat.pinned else beat.status
    return f"{clock} {beat.step_ms:9.1f} ms  {bar:{_LONGEST_BAR}}  {beat.id}  {status}" + (
        f"\n          {beat.message}" if beat.message else ""
    )
