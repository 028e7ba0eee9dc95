"""Ends a child process with its parent, even a parent that is killed outright."""

import os
import threading
from collections.abc import Callable


def exit_with_parent(clean_up: Callable[[], None] = lambda: None) -> None:
    """Exit when stdin closes. The parent passes `stdin=PIPE`, which the system closes when it ends."""

    def watch() -> None:
        try:
            os.read(0, 1)
            clean_up()
        finally:
            os._exit(0)

    threading.Thread(target=watch, name="lifeline", daemon=True).start()
