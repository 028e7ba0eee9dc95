import contextlib
import time

import psutil


def _is_running(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        # In a container, nothing may ever reap an orphan.
        return process.is_running() and (
            process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1
        )
    return False


def survivors(processes, timeout=30):
    """Those still running after `timeout`. They are killed, so that a failed test leaves nothing behind."""
    deadline = time.monotonic() + timeout
    while (running := list(filter(_is_running, processes))) and time.monotonic() < deadline:
        time.sleep(0.05)
    for process in running:
        process.kill()
    return running
