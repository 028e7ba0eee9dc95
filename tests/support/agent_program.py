"""A tiny training loop with an agent: `agent_program.py FRAMEWORK [SERVE_ARGUMENTS_AS_JSON]`.

It prints the agent's address when it is training, then runs each line of its input and prints the value.
The framework `stand_in` records `TRACE` with no ML library, and `none` imports nothing.
"""

import json
import os
import select
import sys
import time

import jupyter_profiler as jp

framework, arguments = sys.argv[1], json.loads(sys.argv[2])
if skew := arguments.pop("clock_skew", 0):
    real_time_ns = time.time_ns
    time.time_ns = lambda: real_time_ns() + int(skew * 1e9)
    time.time = lambda: time.time_ns() / 1e9
agent = jp.serve(**arguments)
TRACE = b'{"traceEvents": [{"cat": "cpu_op"}]}'
SUFFIX = ".pt.trace.json"
history = []
training = True


class StandIn:
    def __init__(self, framework, options, all_threads):
        history.append(("start", time.time() - skew, options.memory))

    def stop(self):
        history.append(("stop",))
        return recorder.Recorded(TRACE, SUFFIX)

    def discard(self):
        history.append(("discard",))


def train_step():
    pass


if framework == "stand_in":
    from jupyter_profiler.recording.agent import recorder, server

    recorder.Session = StandIn
    recorder.framework_in_use = server.framework_in_use = lambda: "pytorch"
elif framework == "pytorch":
    import torch

    weights = torch.ones(64, 64)

    def train_step():
        return torch.tanh(weights @ weights)
elif framework == "jax":
    import jax

    @jax.jit
    def train_step():
        return jax.numpy.tanh(jax.numpy.ones((64, 64)) @ jax.numpy.ones((64, 64)))
elif framework == "tensorflow":
    import tensorflow as tf

    weights = tf.Variable(tf.ones((64, 64)))

    @tf.function
    def train_step():
        return tf.tanh(weights @ weights)


train_step()
print(agent.address, flush=True)
while True:
    if training:
        train_step()
    if select.select([0], [], [], 0.01)[0]:
        if not (line := os.read(0, 65536)):
            break
        code = json.loads(line)
        exec(code["statement"])
        print(json.dumps(eval(code["expression"])), flush=True)
