"""Real TensorFlow and JAX processes."""

import subprocess
import sys
import time
from pathlib import Path

from .processes import ROOT, free_port

OLD_TENSORFLOW_PYTHON = ROOT / ".venv-tf220" / "bin" / "python"


class Worker:
    def __init__(self, framework, python=sys.executable):
        self.port = free_port()
        self.address = f"127.0.0.1:{self.port}"
        program = Path(__file__).with_name("worker_program.py")
        self.process = subprocess.Popen(
            [python, program, framework, str(self.port)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def __enter__(self):
        assert self.process.stdout.readline() == "training\n"
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.communicate()

    def tell(self, command):
        """`train` or `rest`."""
        print(command, file=self.process.stdin, flush=True)
        time.sleep(0.2)
