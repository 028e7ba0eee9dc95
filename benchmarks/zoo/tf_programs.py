"""TensorFlow training loops."""

import json
import os

import numpy as np
import tensorflow as tf

from .harness import Job, case, python_work, read_from_storage


def start(job: Job) -> None:
    tf.config.threading.set_intra_op_parallelism_threads(1)
    if len(job.ports) == 1:
        tf.profiler.experimental.server.start(job.ports[0])
    else:
        workers = [f"127.0.0.1:{port}" for port in job.ports]
        task = {"type": "worker", "index": job.rank}
        os.environ["TF_CONFIG"] = json.dumps({"cluster": {"worker": workers}, "task": task})


class Network(tf.Module):
    def __init__(self, width=512, depth=3):
        self.kernels = [tf.Variable(tf.random.normal((width, width), stddev=0.04)) for _ in range(depth)]

    def __call__(self, x):
        for kernel in self.kernels:
            x = tf.tanh(x @ kernel)
        return x

    def gradients(self, x):
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(tf.square(self(x) - x))
        return loss, tape.gradient(loss, self.kernels)

    def update(self, gradients, rate=0.01):
        for kernel, gradient in zip(self.kernels, gradients, strict=True):
            kernel.assign_sub(rate * gradient)

    def train_step(self, x, rate=0.01):
        loss, gradients = self.gradients(x)
        self.update(gradients, rate)
        return loss


def data_parallel_step(width):
    """A function that trains on this worker's batch, or on the next of an iterator."""
    strategy = tf.distribute.MultiWorkerMirroredStrategy()
    with strategy.scope():
        network = Network(width)
        optimizer = tf.keras.optimizers.SGD()

    def replica_step(x):
        loss, gradients = network.gradients(x)
        optimizer.apply_gradients(zip(gradients, network.kernels, strict=True))
        return loss

    @tf.function
    def train_step(source):
        return strategy.run(replica_step, (source if tf.is_tensor(source) else next(source),))

    return train_step


@case()
def tf_healthy_several_functions(job):
    """Healthy: each step calls three tf.functions, to augment, to differentiate and to update."""
    network, x = Network(), tf.random.normal((1024, 512))
    augment = tf.function(lambda x: tf.reverse(x, [0]) * 0.9)
    gradients, update = tf.function(network.gradients), tf.function(network.update)
    for _ in job.steps():
        update(gradients(augment(x))[1])


@case(seconds=0.8)
def tf_healthy_eager(job):
    """Healthy: an eager loop whose ops are large."""
    network, x = Network(), tf.random.normal((1024, 512))
    for _ in job.steps():
        network.train_step(x)


@case()
def tf_healthy_markers(job):
    """Healthy: marked steps, fed by a parallel, prefetched tf.data pipeline that keeps up."""
    train_step = tf.function(Network().train_step)
    dataset = tf.data.Dataset.from_tensors(tf.random.normal((1024, 512))).repeat()
    batches = iter(dataset.map(lambda x: x * 0.5, num_parallel_calls=2).prefetch(2))
    for step in job.steps():
        with tf.profiler.experimental.Trace("train", step_num=step, _r=1):
            train_step(next(batches))


@case(ranks=2, seconds=2.5)
def tf_healthy_two_workers(job):
    """Healthy: two workers with equal batches and small gradients."""
    train_step = data_parallel_step(256)
    x = tf.random.normal((16384, 256))
    for _ in job.steps():
        train_step(x)


@case("input_bound", subject="Map")
def tf_input_slow_map(job):
    """A sequential tf.data map decodes and shrinks a large JPEG for each example, with no prefetch."""
    jpeg = tf.io.encode_jpeg(np.random.randint(0, 255, (768, 768, 3), np.uint8))

    def decode(data):
        return tf.reshape(tf.image.resize(tf.io.decode_jpeg(data, channels=1), (128, 128)), (32, 512)) / 255

    batches = iter(tf.data.Dataset.from_tensors(jpeg).repeat().map(decode).batch(8))
    train_step = tf.function(Network().train_step)
    for _ in job.steps():
        train_step(next(batches))


@case("input_bound", subject="Generator")
def tf_input_from_generator(job):
    """Dataset.from_generator takes 60 ms for a batch, which the step function fetches itself."""
    network, batch = Network(), np.random.rand(512, 512).astype("float32")

    def read():
        while True:
            read_from_storage(60)
            yield batch

    batches = iter(tf.data.Dataset.from_generator(read, output_signature=tf.TensorSpec((512, 512))))

    @tf.function
    def train_step(batches):
        return network.train_step(next(batches))

    for _ in job.steps():
        train_step(batches)


@case("recompilation", subject="train_step", may_also=["memory_growth"], seconds=1.5)
def tf_retracing_python_scalar(job):
    """A decaying learning rate is passed as a Python float, so every call retraces and keeps its graph."""
    train_step, x = tf.function(Network().train_step), tf.random.normal((256, 512))
    for step in job.steps():
        train_step(x, 0.01 * 0.999**step)


@case("straggler", host="worker-2", ranks=3, seconds=1.5)
def tf_straggler_large_batch(job):
    """Of three workers, worker-2 gets a batch sixteen times as large."""
    train_step = data_parallel_step(256)
    x = tf.random.normal((8192 if job.rank == 2 else 512, 256))
    for _ in job.steps():
        train_step(x)


@case("straggler", host="worker-1", may_also=["input_bound"], ranks=3, seconds=1.5)
def tf_straggler_slow_input(job):
    """Of three workers, worker-1 waits 80 ms for each batch."""
    train_step = data_parallel_step(256)
    batch = np.random.rand(1024, 256).astype("float32")

    def read():
        while True:
            read_from_storage(80 if job.rank == 1 else 0)
            yield batch

    batches = iter(tf.data.Dataset.from_generator(read, output_signature=tf.TensorSpec(batch.shape)))
    for _ in job.steps():
        train_step(batches)


@case("straggler", host=None, may_also=["host_gap"], ranks=3, seconds=1.5)
def tf_straggler_rotating(job):
    """Three workers take turns to stall for 80 ms before a step."""
    train_step = data_parallel_step(256)
    x = tf.random.normal((1024, 256))
    for step in job.steps():
        if step % 3 == job.rank:
            read_from_storage(80)
        train_step(x)


@case("communication", ranks=2, seconds=1.5)
def tf_communication(job):
    """Two workers all-reduce 32 MB of weights in each small step."""
    strategy = tf.distribute.MultiWorkerMirroredStrategy()
    weights, x = tf.random.normal((8192, 1024)), tf.random.normal((1, 8192))

    def replica_step(weights):
        summed = tf.distribute.get_replica_context().all_reduce("SUM", tf.identity(weights))
        return tf.reduce_mean(x @ summed)

    train_step = tf.function(lambda weights: strategy.run(replica_step, (weights,)))
    for _ in job.steps():
        train_step(weights)


@case("host_gap")
def tf_host_gap(job):
    """50 ms of plain Python follows each call of the step function."""
    train_step, x = tf.function(Network().train_step), tf.random.normal((512, 512))
    for _ in job.steps():
        train_step(x)
        python_work(50)


@case("small_ops", may_also=["host_gap"], seconds=0.1)
def tf_small_ops(job):
    """An eager loop trains twelve layers of 8 by 8."""
    network, x = Network(8, 12), tf.random.normal((8, 8))
    for _ in job.steps():
        network.train_step(x)


@case("memory_growth")
def tf_memory_growth(job):
    """Each step's 2 MB of predictions are kept in a list."""
    network, x, history = Network(), tf.random.normal((1024, 512)), []

    @tf.function
    def train_step(x):
        return network.train_step(x), network(x)

    for _ in job.steps():
        history.append(train_step(x))
