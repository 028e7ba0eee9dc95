"""One worker of the demo job: ordinary TensorFlow training, with no profiling code.

A worker that settings.json lists under "python_loop_on" prepares its batches the slow way. The file is read
at every step, so the job can be fixed while it runs.
"""

import contextlib
import itertools
import json
import math
import time
from pathlib import Path

import numpy as np
import tensorflow as tf

BATCH, FEATURES, HIDDEN, CLASSES = 256, 384, 32, 10
ACCELERATOR_SECONDS = 0.06


def standardize_with_python_loop(batch: np.ndarray) -> np.ndarray:
    rows = []
    for row in batch.tolist():
        mean = sum(row) / len(row)
        deviation = math.sqrt(sum((value - mean) ** 2 for value in row) / len(row))
        rows.append([(value - mean) / deviation for value in row])
    return np.array(rows, np.float32)


def standardize_with_numpy(batch: np.ndarray) -> np.ndarray:
    return (batch - batch.mean(axis=1, keepdims=True)) / batch.std(axis=1, keepdims=True)


def wait_for_accelerator(loss: np.ndarray) -> np.ndarray:
    """Stands in for a large model on a GPU, so that the demo leaves a laptop's cores mostly free."""
    time.sleep(ACCELERATOR_SECONDS)
    return loss


def train() -> None:
    tf.config.threading.set_intra_op_parallelism_threads(1)
    strategy = tf.distribute.MultiWorkerMirroredStrategy()
    index = strategy.cluster_resolver.task_id
    with strategy.scope():
        hidden = tf.Variable(tf.random.normal([FEATURES, HIDDEN], stddev=0.05), name="hidden")
        output = tf.Variable(tf.random.normal([HIDDEN, CLASSES], stddev=0.05), name="output")
    weights = [hidden, output]

    def replica_step(features: tf.Tensor, labels: tf.Tensor) -> tuple[tf.Tensor, list[tf.Tensor]]:
        with tf.GradientTape() as tape:
            logits = tf.nn.relu(features @ hidden) @ output
            loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels, logits))
        gradients = tape.gradient(loss, weights)
        waited = tf.numpy_function(wait_for_accelerator, [loss], tf.float32, name="simulated_accelerator")
        with tf.control_dependencies([waited]):
            gradients = [tf.identity(gradient) for gradient in gradients]
        return loss, tf.distribute.get_replica_context().all_reduce("MEAN", gradients)

    @tf.function
    def train_step(features: tf.Tensor, labels: tf.Tensor) -> tf.Tensor:
        loss, gradients = strategy.run(replica_step, args=(features, labels))
        for weight, gradient in zip(weights, gradients, strict=True):
            weight.assign_sub(0.1 * gradient)
        return loss

    examples = np.random.default_rng(index).random((8, BATCH, FEATURES), np.float32)
    is_slow = False
    for step, batch in enumerate(itertools.cycle(examples), start=1):
        # A file that is half written or mistyped leaves the last good setting in force.
        with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
            is_slow = f"worker-{index}" in json.loads(Path("settings.json").read_text())["python_loop_on"]
        standardize = standardize_with_python_loop if is_slow else standardize_with_numpy
        loss = float(train_step(standardize(batch), batch[:, :CLASSES].argmax(axis=1)))
        if step % 20 == 1:
            print(f"step {step}: loss {loss:.4f}, {standardize.__name__}", flush=True)
