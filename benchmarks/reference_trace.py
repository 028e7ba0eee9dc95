"""Makes the reference trace: marked eager steps of a 20-layer 8x8 tanh network.

It asks for host level 3, which TensorFlow ignores when given a plain int, so the trace is of level 2.

Run as `python -m benchmarks.reference_trace FOLDER STEPS`, or call `reference_trace`.
"""

from __future__ import annotations

import subprocess
import sys
import tempfile
from pathlib import Path

REFERENCE_STEPS = 2000


def reference_trace(scale: int = 1) -> Path:
    """The trace file, recorded once and then kept in the temporary folder."""
    folder = Path(tempfile.gettempdir(), f"jupyter-profiler-reference-{scale}x")
    if not any(folder.rglob("*.xplane.pb")):
        subprocess.run([sys.executable, __file__, folder, str(REFERENCE_STEPS * scale)], check=True)
    return next(folder.rglob("*.xplane.pb"))


def record(folder: str, steps: int) -> None:
    import tensorflow as tf

    weights = [tf.Variable(tf.random.normal((8, 8), seed=layer)) for layer in range(20)]
    batch = tf.ones((8, 8))

    def train_step() -> None:
        with tf.GradientTape() as tape:
            activations = batch
            for weight in weights:
                activations = tf.tanh(activations @ weight)
            loss = tf.reduce_mean(activations)
        for weight, gradient in zip(weights, tape.gradient(loss, weights), strict=True):
            weight.assign_sub(0.01 * gradient)

    train_step()
    tf.profiler.experimental.start(folder, tf.profiler.experimental.ProfilerOptions(host_tracer_level=3))
    for step in range(steps):
        with tf.profiler.experimental.Trace("train", step_num=step, _r=1):
            train_step()
    tf.profiler.experimental.stop()


if __name__ == "__main__":
    record(sys.argv[1], int(sys.argv[2]))
