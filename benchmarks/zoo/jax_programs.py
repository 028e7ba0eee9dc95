"""JAX training loops."""

import time
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh, PartitionSpec
from jaxlib import _jax

from .harness import Job, case, python_work


def start(job: Job) -> None:
    jax.config.update("jax_platforms", "cpu")
    if len(job.ports) > 1:
        # JAX has no setting for gloo's interface, and would listen on the host name's address.
        _jax.make_gloo_tcp_collectives = partial(_jax.make_gloo_tcp_collectives, hostname="127.0.0.1")
        address = f"127.0.0.1:{job.coordinator_port}"
        jax.distributed.initialize(
            address,
            len(job.ports),
            job.rank,
            cluster_detection_method="deactivate",
            coordinator_bind_address=address,
        )
    jax.profiler.start_server(job.ports[job.rank])


def random(*shape):
    return np.random.default_rng(0).standard_normal(shape, "float32")


def network(width=512, depth=3):
    return [jnp.asarray(0.04 * random(width, width)) for _ in range(depth)]


def predict(kernels, x):
    for kernel in kernels:
        x = jnp.tanh(x @ kernel)
    return x


def loss(kernels, x):
    return jnp.mean((predict(kernels, x) - x) ** 2)


def update(kernels, gradients):
    return jax.tree.map(lambda kernel, gradient: kernel - 0.01 * gradient, kernels, gradients)


@jax.jit
def train_step(kernels, x):
    return update(kernels, jax.grad(loss)(kernels, x))


@case()
def jax_healthy_blocking(job):
    """Healthy: the loop waits for each step."""
    kernels, x = network(), jnp.asarray(random(1536, 512))
    for _ in job.steps():
        kernels = jax.block_until_ready(train_step(kernels, x))


@case()
def jax_healthy_async(job):
    """Healthy: the loop never waits, and runs ahead until the runtime's queue is full."""
    kernels, x = network(), jnp.asarray(random(1536, 512))
    for _ in job.steps():
        kernels = train_step(kernels, x)


@case(seconds=2, repeatable=False)
def jax_healthy_warm_up(job):
    """Healthy: training begins inside the window, so the first step compiles."""
    kernels, x = network(), jnp.asarray(random(1536, 512))
    job.ready.touch()
    time.sleep(1.2)
    for _ in job.steps():
        kernels = jax.block_until_ready(train_step(kernels, x))


@case("recompilation", subject="train_step", seconds=2.5)
def jax_recompilation(job):
    """Each batch has a new length, so train_step compiles at every step."""
    kernels, data = network(), random(4096, 512)
    for step in job.steps():
        kernels = jax.block_until_ready(train_step(kernels, data[: 200 + step]))


@case("straggler", host="worker-1", may_also=["host_gap"], ranks=2, seconds=1.5)
def jax_straggler(job):
    """Of two processes on gloo, worker-1 runs 60 ms of plain Python before each step."""
    mesh, whole, split = Mesh(jax.devices(), "data"), PartitionSpec(), PartitionSpec("data")

    def place(array, spec):
        return jax.make_array_from_process_local_data(jax.NamedSharding(mesh, spec), array)

    @jax.jit
    @partial(jax.shard_map, mesh=mesh, in_specs=(whole, split), out_specs=whole, check_vma=False)
    def parallel_step(kernels, x):
        return update(kernels, jax.lax.pmean(jax.grad(loss)(kernels, x), "data"))

    kernels = [place(0.04 * random(256, 256), whole) for _ in range(3)]
    x = place(random(2048, 256), split)
    for _ in job.steps():
        if job.rank == 1:
            python_work(60)
        kernels = jax.block_until_ready(parallel_step(kernels, x))


@case("host_gap")
def jax_host_gap(job):
    """The loop waits for each step, then runs 50 ms of plain Python."""
    kernels, x = network(), jnp.asarray(random(768, 512))
    for _ in job.steps():
        kernels = jax.block_until_ready(train_step(kernels, x))
        python_work(50)


@case("small_ops", may_also=["host_gap"], seconds=0.02)
def jax_small_ops(job):
    """A recurrence of thirty 8 by 8 layers runs without jit."""
    kernels, x = network(8, 30), jnp.asarray(random(8, 8))
    for _ in job.steps():
        float(loss(kernels, x))


@case("transfer")
def jax_transfer(job):
    """Each step puts a 128 MB table on the device again, to use 512 of its rows."""
    kernels, table = network(), random(65536, 513)[:, 1:]  # A strided view cannot be shared, so it is copied.

    @jax.jit
    def lookup_step(kernels, table):
        return train_step(kernels, table[:512])

    for _ in job.steps():
        kernels = jax.block_until_ready(lookup_step(kernels, jax.device_put(table)))
