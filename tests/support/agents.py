"""Real processes that call `jp.serve()`."""

import json
import os
import subprocess
import sys
import tempfile

from .processes import ROOT


class Served:
    def __init__(self, framework="stand_in", python=sys.executable, env=None, **arguments):
        self._log = tempfile.TemporaryFile("w+")  # noqa: SIM115
        self.process = subprocess.Popen(
            [python, "-m", "tests.support.agent_program", framework, json.dumps(arguments)],
            cwd=ROOT,
            env={**os.environ, **(env or {})},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            text=True,
        )
        self.pid = self.process.pid

    def __enter__(self):
        self.address = self.process.stdout.readline().strip()
        assert self.address, self.log()
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        for file in (self.process.stdin, self.process.stdout, self._log):
            file.close()

    def ask(self, expression="None", after=""):
        """The value of `expression` in the training loop, `after` a statement."""
        print(json.dumps({"statement": after, "expression": expression}), file=self.process.stdin, flush=True)
        answer = self.process.stdout.readline()
        assert answer, self.log()
        return json.loads(answer)

    def finish(self, timeout=20):
        """Lets the script reach its end, and gives its exit code."""
        self.process.stdin.close()
        return self.process.wait(timeout)

    def log(self):
        self._log.seek(0)
        return self._log.read()
