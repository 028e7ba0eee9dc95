"""Run in a subprocess, so that a native crash fails one test: `local_programs.py FRAMEWORK LOGDIR`.

Prints the path of each recording as JSON.
"""

import json
import sys
import time

import jupyter_profiler as jp

framework, logdir = sys.argv[1:]
results = {}


def recording(name, **options):
    results[name] = jp.profile(logdir, **options)
    return results[name]


with recording("imported inside"):
    if framework == "tensorflow":
        import tensorflow as tf

        x, sqrt, tanh = tf.ones((600, 600)), tf.sqrt, tf.tanh
    elif framework == "jax":
        import jax.numpy as jnp

        x, sqrt, tanh = jnp.ones((600, 600)), jnp.sqrt, jnp.tanh
    else:
        import torch

        x, sqrt, tanh = torch.ones((600, 600)), torch.sqrt, torch.tanh
    float(tanh(sqrt(x) + x)[0, 0])


def my_own_function():
    return float((sqrt(x) + x + x)[0, 0])


for name, options in {
    "plain": {},
    "again": {},
    "python": {"python_tracer_level": 1},
    "memory": {"memory": True},
}.items():
    with recording(name, **options):
        my_own_function()

with recording("paused") as paused:
    for _ in range(3):
        my_own_function()
        paused.pause()
        paused.pause()
        float(tanh(x)[0, 0])
        time.sleep(0.05)
        paused.resume()

with recording("marked"):
    for _ in range(6):
        jp.step()
        my_own_function()
        with jp.span("augment #1"):
            time.sleep(0.05)

errors = {}
try:
    with recording("interrupted"):
        my_own_function()
        try:
            with jp.profile(logdir):
                pass
        except jp.ProfilerError as error:
            errors["nested"] = str(error)
        raise KeyboardInterrupt
except KeyboardInterrupt:
    errors["interrupt"] = "raised"

jp.register_pre_save_hook(__import__("jupyter_profiler.hooks").hooks.strip_paths)
with recording("stripped", python_tracer_level=1), jp.span("/home/ada/secret project/data.csv by ada"):
    my_own_function()
print(json.dumps({**errors, **{name: str(result.path) for name, result in results.items()}}))
