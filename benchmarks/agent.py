"""What the agent costs a job: when idle, while capturing, and over many captures.

python -m benchmarks.agent [FRAMEWORK...]
"""

import contextlib
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from statistics import median

import psutil

import jupyter_profiler as jp

from .measure import hardware, print_table, spread

FRAMEWORKS = ("tensorflow", "jax", "pytorch")
IDLE_ROUNDS, CAPTURE_ROUNDS, CYCLES, WARM_CYCLES = 200, 15, 200, 20
SIZE, LAYERS = 128, 20
BARE_AGENT = """
import psutil, time
before = psutil.Process().memory_info().rss
import jupyter_profiler as jp
jp.serve()
time.sleep(0.5)
added, used = psutil.Process().memory_info().rss - before, time.process_time()
time.sleep(3)
print(f"In a bare process it adds {added / 1e6:.1f} MB, and uses {(time.process_time() - used) / 3:.3%} of a core.")
"""


def tensorflow_job(folder):
    import tensorflow as tf

    weights = tf.random.normal((SIZE, SIZE))

    @tf.function
    def step(x=weights):
        for _ in range(LAYERS):
            x = tf.tanh(x @ weights)
        return x

    return lambda: step(weights), lambda: tf.profiler.experimental.Profile(folder)


def jax_job(folder):
    import jax

    weights = jax.random.normal(jax.random.key(0), (SIZE, SIZE))
    options = jax.profiler.ProfileOptions()
    options.python_tracer_level = 0

    @jax.jit
    def step(x):
        for _ in range(LAYERS):
            x = jax.numpy.tanh(x @ weights)
        return x

    return lambda: step(weights).block_until_ready(), lambda: jax.profiler.trace(
        folder, profiler_options=options
    )


def pytorch_job(folder):
    import torch

    torch.set_num_threads(1)
    weights = torch.randn(SIZE, SIZE)

    def step(x=weights):
        for _ in range(LAYERS):
            x = torch.tanh(x @ weights)

    @contextlib.contextmanager
    def own_profiler():
        with torch.profiler.profile() as profile:
            yield
        profile.export_chrome_trace(os.path.join(folder, "trace.json"))

    return step, own_profiler


def step_time(step, seconds):
    times, end = [], time.perf_counter() + seconds
    while (began := time.perf_counter()) < end:
        step()
        times.append(time.perf_counter() - began)
    return median(times)


def capture(address, duration, folder):
    """On a loaded machine the job may get no turn within a short capture, which warns and is idle."""
    result = jp.capture(address, duration, folder)
    assert result.hosts[0].status in ("ok", "idle"), result


def footprint():
    process = psutil.Process()
    return process.memory_info().rss / 1e6, process.num_threads(), process.num_fds()


def measure_job(framework):
    from jupyter_profiler.recording.backends import session

    with tempfile.TemporaryDirectory() as folder, fresh_process() as caller:
        step, own_profiler = globals()[f"{framework}_job"](folder)
        step()
        plain = step_time(step, 1)

        def served_step_time():
            agent = jp.serve()
            try:
                return step_time(step, 0.02)
            finally:
                agent.stop()

        idle = [served_step_time() / step_time(step, 0.02) for _ in range(IDLE_ROUNDS)]
        address = jp.serve().address

        def train_through(duration):
            """The step time while it records."""
            running = caller.submit(capture, address, duration, folder)
            while not (session._in_use.locked() or running.done()):
                step()
            during = step_time(step, duration)
            while not running.done():
                step()
            running.result()
            return during

        for cycle in range(CYCLES):
            if cycle == WARM_CYCLES:
                warm = settled_footprint(step)
            train_through(0.05)
        last = settled_footprint(step)

        for _ in range(CYCLES - WARM_CYCLES):
            with own_profiler():
                step_time(step, 0.05)
        peer_growth = settled_footprint(step)[0] - last[0]

        capturing = []
        for _ in range(CAPTURE_ROUNDS):
            with own_profiler():
                peer = step_time(step, 0.3)
            capturing.append(train_through(0.3) / peer)
    growth = [f"{before:.0f} to {after:.0f}" for before, after in zip(warm, last, strict=True)]
    return [
        framework,
        f"{plain * 1000:.1f}",
        spread(idle, 3),
        spread(capturing),
        *growth,
        f"{peer_growth:.0f}",
    ]


def settled_footprint(step):
    step_time(step, 0.2)
    return footprint()


def fresh_process():
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


def main():
    print(hardware(), end="\n\n")
    rows = []
    for framework in sys.argv[1:] or FRAMEWORKS:
        with fresh_process() as job:
            rows.append(job.submit(measure_job, framework).result())
    header = ["job", "step, ms", "idle agent, to none", "capturing, to the framework's profiler"]
    print_table([*header, "memory, MB", "threads", "open files", "peer's growth, MB"], rows)
    subprocess.run([sys.executable, "-c", BARE_AGENT], check=True)


if __name__ == "__main__":
    main()
