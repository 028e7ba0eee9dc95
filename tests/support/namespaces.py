"""Machines that share only a network: each has its own network and mount namespaces. Making them takes root.

A namespace here has no name and belongs to a process, so it goes when that process ends, however that happens.
"""

import contextlib
import subprocess
from pathlib import Path

_WORKER = Path(__file__).with_name("worker_program.py")
WORKER_PORT = 6009


class Machine:
    def __init__(self, stack, address):
        self.address = address
        self._stack = stack
        self._holder = self._start(["unshare", "--net", "--mount", "sh", "-c", "echo; exec cat"])
        assert self._holder.stdout.readline() == "\n", "making namespaces takes root"
        self.pid = self._holder.pid
        self.run("ip", "link", "set", "lo", "up")

    def start(self, *command):
        return self._start(["nsenter", f"--target={self.pid}", "--net", "--mount", *command])

    def start_worker(self, python):
        """It prints a line when it is training."""
        return self.start(python, _WORKER, "tensorflow", WORKER_PORT)

    def run(self, *command):
        process = self.start(*command)
        output = process.communicate(timeout=60)[0]
        assert process.returncode == 0, command
        return output

    def _start(self, command):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        process = self._stack.enter_context(subprocess.Popen(list(map(str, command)), text=True, **pipes))
        self._stack.callback(process.kill)
        return process


@contextlib.contextmanager
def network(count):
    """A hub, which holds the bridge, and `count` machines plugged into it. None has a route elsewhere."""
    with contextlib.ExitStack() as stack:
        hub, *machines = (Machine(stack, f"192.0.2.{at + 1}") for at in range(count + 1))
        hub.run("ip", "link", "add", "hub", "up", "type", "bridge")
        hub.run("ip", "address", "add", f"{hub.address}/24", "dev", "hub")
        for at, machine in enumerate(machines):
            peer = ["peer", "name", "eth0", "netns", machine.pid]
            hub.run("ip", "link", "add", f"port{at}", "up", "master", "hub", "type", "veth", *peer)
            machine.run("ip", "address", "add", f"{machine.address}/24", "dev", "eth0")
            machine.run("ip", "link", "set", "eth0", "up")
        yield hub, machines
