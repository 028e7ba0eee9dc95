"""A cluster of stand-in hosts in another process, and the traces of a job with one straggler."""

import json
import random
import subprocess
import sys

from .processes import ROOT
from .xspaces import write_xspace, xplane_pb2

STRAGGLER = "worker-42"
_STEPS = 20
_COLLECTIVES = 8
_OP_TYPES = ("MatMul", "BiasAdd", "Relu", "Mul")


class Farm:
    """`folder` holds the traces to send: see farm_program.py."""

    def __init__(self, count, folder):
        self.process = subprocess.Popen(
            [sys.executable, "-m", "tests.support.farm_program", str(count), folder],
            cwd=ROOT,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def __enter__(self):
        self.addresses = [f"127.0.0.1:{port}" for port in json.loads(self.process.stdout.readline())]
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.communicate()

    def hosts(self, count=None):
        return [f"worker-{at}={address}" for at, address in enumerate(self.addresses[:count])]

    def margins(self):
        """By how many seconds each request since the last call was ahead of its start."""
        print(file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())


def write_job_traces(folder, ops_a_step):
    """Steps of about 48 ms, in which the straggler computes for 40 ms and the others for 25 ms."""
    for name, compute_ms in {"any": 25, STRAGGLER: 40}.items():
        file = write_xspace(folder / f"{name}.xplane.pb", _threads(compute_ms, ops_a_step))
        # The farm adds each capture's own window.
        space = xplane_pb2.XSpace.FromString(file.read_bytes())
        del space.planes[-1]
        file.write_bytes(space.SerializeToString())


def _threads(compute_ms, ops_a_step):
    rhythm = random.Random(0)
    steps, ops, collectives = [], [], []
    start, op_ms = 0.0, compute_ms / ops_a_step
    for step in range(_STEPS):
        length = rhythm.uniform(47, 49)
        steps.append(("train", start, length, {"step_num": step}))
        for at in range(ops_a_step):
            kind = _OP_TYPES[at % len(_OP_TYPES)]
            ops.append((f"model/layer_{at // 4 % 50}/{kind}:{kind}", start + at * op_ms, op_ms, {"id": step}))
        # The first collective waits for the straggler.
        edges = [compute_ms, *(length - 0.5 * left for left in reversed(range(_COLLECTIVES)))]
        for at in range(_COLLECTIVES):
            keys = {"group_key": 1, "instance_key": step * _COLLECTIVES + at}
            name = "CollectiveReduceV2:CollectiveReduceV2"
            collectives.append((name, start + edges[at], edges[at + 1] - edges[at], keys))
        start += length
    return {"python": steps, "tf_Compute": ops, "tf_Collective": collectives}
