"""The servers of the second tier, which `make test-cluster` installs."""

import contextlib
import os
import shutil
import signal
import socket
import subprocess

from .processes import ROOT, wait_until

SERVER_PATH = os.pathsep.join([str(ROOT / ".servers" / "bin"), os.environ["PATH"], "/usr/sbin"])


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextlib.contextmanager
def daemon(command, log, ready, **settings):
    """Runs `command`, with its output in the file `log`, and yields the process once `ready()` is true."""
    program = shutil.which(command[0], path=SERVER_PATH)
    assert program, f"{command[0]} is missing: `make test-cluster` installs it"
    with log.open("w") as output:
        process = subprocess.Popen(
            [program, *map(str, command[1:])],
            stdout=output,
            stderr=output,
            start_new_session=True,
            **settings,
        )

    def is_up():
        assert process.poll() is None, log.read_text()[-4000:]
        return ready()

    try:
        wait_until(is_up, 120)
        yield process
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
