"""How soon the timeline is drawn, beside XProf's conversion, and how fast it answers afterwards."""

import contextlib
import json
import math
import random
import shutil
import sys
import tempfile
import threading
import time
import urllib.parse
from pathlib import Path
from statistics import median, quantiles

from playwright.sync_api import sync_playwright

from benchmarks.measure import compile_bytecode, hardware, measure, print_table, spread
from benchmarks.reference_trace import reference_trace
from benchmarks.zoo.scoring import RECORDINGS
from tests.browser.lab import Lab
from tests.support.servers import jupyter_server

ROUNDS = 3
QUERIES = 200
WIDTH = 1600
RUN = "reference"
XPROF = """
import sys, time
from xprof.convert import raw_to_tool_data
started = time.perf_counter()
data, _ = raw_to_tool_data.xspace_to_tool_data(
    sys.argv[1:], "trace_viewer@", {"trace_viewer_options": {"resolution": 8000}, "hosts": ["host"]}
)
assert data
print(time.perf_counter() - started)
"""
# Runs in the page, so that the driver's polling is not part of the time.
OPEN_AND_DRAW = """async id => {
    const until = async find => {
        while (!find()) await new Promise(requestAnimationFrame);
        return find();
    };
    const started = performance.now();
    jupyterapp.commands.execute('jupyter-profiler:open-runs', { ids: [id], titles: [id] });
    const tabs = () => [...document.querySelectorAll('.jprof-report [role=tab]')];
    (await until(() => tabs().find(tab => tab.textContent === 'Timeline'))).click();
    const clicked = performance.now();
    await until(() => document.querySelector('.jprof-timeline-plot[aria-busy=false] .jprof-timeline-lane'));
    return [started, clicked].map(since => (performance.now() - since) / 1000);
}"""


def xprof_seconds() -> float:
    with tempfile.TemporaryDirectory() as folder:
        copy = shutil.copy(reference_trace(), Path(folder, "host.xplane.pb"))
        return float(measure([sys.executable, "-c", XPROF, copy]).stdout.split()[-1])


@contextlib.contextmanager
def fresh_server(scale):
    """With an empty cache. A small run is newer, since the sidebar analyses its newest run unasked."""
    with tempfile.TemporaryDirectory() as folder:
        run = Path(folder, "root", "logs", "plugins", "profile", RUN)
        run.mkdir(parents=True)
        shutil.copy(reference_trace(scale), run)
        shutil.copytree(RECORDINGS / "keras_healthy", run.with_name("2100_01_01_00_00_00"))
        with jupyter_server(Path(folder, "root"), "--LabApp.expose_app_in_browser=True") as server:
            yield server


def timed_ms(server, path):
    started = time.perf_counter()
    reply = server.request(path)
    assert reply.status == 200, reply.body
    return (time.perf_counter() - started) * 1000, reply


@contextlib.contextmanager
def watching_status(server, times):
    done = threading.Event()

    def watch():
        while not done.wait(0.05):
            times.append(timed_ms(server, "api/status")[0])

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()


def viewport_times(server):
    """All lanes of the host, at places and zoom levels from 10 µs to the whole run."""

    def ask(**query):
        encoded = urllib.parse.urlencode({"query": json.dumps(query)})
        return timed_ms(server, f"jupyter-profiler/api/captures/{RUN}/timeline?{encoded}")

    end = ask()[1].json()["end"]
    tracks = [track for group in ask(ask="layout", host=0)[1].json()["groups"] for track in group["tracks"]]
    rows = ["0/activity", "0/steps"]
    rows += [f"0/t{track['id']}.{lane}" for track in tracks for lane in range(track["lanes"])]
    chance, times = random.Random(0), []
    for _ in range(QUERIES):
        span = int(math.exp(chance.uniform(math.log(10_000), math.log(end))))
        start = chance.randint(0, end - span)
        times.append(ask(ask="view", rows=rows, start=start, end=start + span, bins=WIDTH)[0])
    return times


def our_round(browser, scale, status):
    with fresh_server(scale) as server, browser.new_page(viewport={"width": WIDTH, "height": 900}) as page:
        lab = Lab(page, server)
        lab.open()
        lab.show_sidebar().get_by_role("listitem").first.wait_for()
        # As long as it takes a person to find the run in the list.
        time.sleep(2)
        with watching_status(server, status):
            return *page.evaluate(OPEN_AND_DRAW, RUN), viewport_times(server)


def main():
    compile_bytecode()
    print(hardware())
    peer, rounds, status = [], {1: [], 10: []}, {1: [], 10: []}
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for _ in range(ROUNDS):
            peer.append(xprof_seconds())
            rounds[1].append(our_round(browser, 1, status[1]))
        rounds[10].append(our_round(browser, 10, status[10]))
    from_run, from_tab, _ = zip(*rounds[1], strict=True)
    print_table(
        ["first timeline", "s", "times sooner"],
        [
            [name, spread(times), f"{median(peer) / median(times):.1f}"]
            for name, times in (
                ("from the click on the run", from_run),
                ("from the click on the Timeline tab", from_tab),
                ("XProf's `trace_viewer@` conversion", peer),
            )
        ],
    )
    table = []
    for scale, results in rounds.items():
        views = [ms for *_, times in results for ms in times]
        figures = median(views), quantiles(views, n=20)[-1], max(status[scale])
        first = median(seconds for seconds, *_ in results)
        table.append([f"{3 * scale} M", f"{first:.1f}", *(f"{ms:.0f}" for ms in figures)])
    header = ["events", "run to timeline, s", "viewport, median, ms", "95th percentile, ms"]
    print_table([*header, "slowest `/api/status`, ms"], table)


if __name__ == "__main__":
    main()
