"""A user's script, run by an installed Python. It prints what it found as JSON."""

import json
import threading
import time

import tensorflow as tf

import jupyter_profiler as jp

weights, hooked, stop = tf.Variable(tf.ones((64, 64))), [], threading.Event()


@tf.function
def train_step():
    return tf.tanh(weights @ weights)


def train():
    while not stop.wait(0.02):
        train_step()


def steps(profile):
    return profile.report().to_json()["hosts"][0]["steps"]["count"]


train_step()
jp.register_pre_save_hook(lambda trace: hooked.append(len(trace.data)))
with jp.profile(logdir="logs") as recording:
    for _ in range(20):
        train_step()
        time.sleep(0.01)

agent = jp.serve()
threading.Thread(target=train, daemon=True).start()
capture = jp.capture(agent.address, "1s", "logs")
stop.set()
found = {"package": jp.__file__, "hooked": hooked, "status": capture.status}
print(json.dumps({**found, "block": steps(recording.load()), "agent": steps(capture.load())}))
