"""Keras 3 `fit`, on TensorFlow."""

from itertools import count

import keras
import numpy as np
import tensorflow as tf

from .harness import case, python_work, read_from_storage
from .tf_programs import start

__all__ = ["start"]


def fit(job, data, shape=(512,), callbacks=(), jit_compile=False, **options):
    layers = [keras.layers.Dense(512, activation="relu") for _ in range(3)]
    model = keras.Sequential([keras.Input(shape), *layers, keras.layers.Dense(1)])
    model.compile("sgd", "mse", jit_compile=jit_compile, **options)
    clock = keras.callbacks.LambdaCallback(on_train_batch_begin=lambda batch, logs: job.tick())
    model.fit(data, steps_per_epoch=10**6, verbose=0, callbacks=[clock, *callbacks])


def batch(*shape):
    return np.random.rand(*shape, 512).astype("float32"), np.random.rand(*shape, 1).astype("float32")


def in_memory(size):
    return tf.data.Dataset.from_tensors(batch(size)).repeat().prefetch(2)


@case()
def keras_healthy(job):
    """Healthy: plain fit on data in memory."""
    fit(job, in_memory(1536))


@case()
def keras_healthy_xla(job):
    """Healthy: fit with jit_compile."""
    fit(job, in_memory(1536), jit_compile=True)


@case(seconds=1.5, steps_per_tick=4)
def keras_healthy_steps_per_execution(job):
    """Healthy: fit with four steps in each call."""
    fit(job, in_memory(768), steps_per_execution=4)


@case("input_bound", subject="Generator")
def keras_input_generator(job):
    """fit reads from a plain Python generator that takes 70 ms for a batch."""
    data = batch(512)

    def read():
        while True:
            read_from_storage(70)
            yield data

    fit(job, read())


@case("recompilation", seconds=2.5)
def keras_recompilation_xla(job):
    """With jit_compile, each batch has a new sequence length, so XLA compiles at every step."""
    signature = tf.TensorSpec((4, None, 512)), tf.TensorSpec((4, None, 1))
    data = tf.data.Dataset.from_generator(
        lambda: (batch(4, n) for n in count(33)), output_signature=signature
    )
    fit(job, data.prefetch(2), shape=(None, 512), jit_compile=True)


@case("host_gap")
def keras_host_gap_callback(job):
    """A callback runs 50 ms of plain Python after each batch."""
    slow = keras.callbacks.LambdaCallback(on_train_batch_end=lambda batch, logs: python_work(50))
    fit(job, in_memory(512), callbacks=[slow])
