"""The process in which traces are read for the sidebar, so that a crash costs one request.

Requests arrive as lines of JSON. Each is answered by lines of `{"progress": [done, total]}`, then either
`{"error": [class, cause, remedy]}` or `{"bytes": n}` and that many bytes.
"""

from __future__ import annotations

import contextlib
import json
import os
import queue
import signal
import sys
import threading
import traceback
from pathlib import Path
from typing import Any

from ..errors import ProfilerError
from ..startup import trim_startup


def main() -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=[requests], daemon=True).start()
    _yield_to_training()
    trim_startup()
    from ..traces.cache import LastTrace
    from .questions import Questions

    LastTrace.kept = True

    def send(header: dict[str, Any], body: bytes = b"") -> None:
        replies.write(json.dumps(header).encode() + b"\n" + body)
        replies.flush()

    questions = Questions(lambda done, total: send({"progress": [done, total]}))
    while True:
        request = json.loads(requests.get())
        try:
            answer = questions.answer(**request)
        except Exception as error:
            send({"error": _describe(error)})
        else:
            send({"bytes": len(answer)}, answer)


def _listen(requests: queue.SimpleQueue[bytes]) -> None:
    for line in sys.stdin.buffer:
        requests.put(line)
    # The server is gone. This process leads a group that also holds its pool.
    os.killpg(os.getpid(), signal.SIGKILL)


def _yield_to_training() -> None:
    os.nice(5)
    # If memory runs out, Linux should end this process and not the job or the server.
    with contextlib.suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")


def _describe(error: Exception) -> list[str]:
    if isinstance(error, MemoryError):
        error = ProfilerError("The analysis ran out of memory.", "Free some, or open a shorter trace.")
    elif not isinstance(error, ProfilerError):
        traceback.print_exception(error)
        error = ProfilerError(
            f"The analysis failed unexpectedly: {error!r}.", "See the Jupyter server's log."
        )
    shared = next(kind for kind in type(error).__mro__ if kind.__module__ == ProfilerError.__module__)
    return [shared.__name__, error.cause, error.remedy]


if __name__ == "__main__":
    main()
