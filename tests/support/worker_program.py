"""A tiny training loop with a stock profiler server: `worker_program.py FRAMEWORK PORT`.

It prints a line when it is training, and ends when its standard input closes.
"""

import os
import sys
import threading
import time

framework, port = sys.argv[1], int(sys.argv[2])
if framework == "jax":
    import jax

    jax.profiler.start_server(port)
    weights = jax.numpy.ones((64, 64))
    train_step = jax.jit(lambda x: jax.numpy.tanh(x @ x))
else:
    import tensorflow as tf

    tf.profiler.experimental.server.start(port)
    weights = tf.ones((64, 64))

    @tf.function
    def train_step(x):
        return tf.tanh(x @ x)


training = True


def obey_commands():
    global training
    for line in sys.stdin:
        training = line.strip() == "train"
    os._exit(0)


threading.Thread(target=obey_commands, daemon=True).start()
train_step(weights)
print("training", flush=True)
while True:
    if training:
        train_step(weights)
    time.sleep(0.02)
