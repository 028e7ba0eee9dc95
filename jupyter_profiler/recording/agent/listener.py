"""A listening socket, with a daemon thread for each caller."""

from __future__ import annotations

import contextlib
import logging
import os
import select
import signal
import socket
import threading
import time
import weakref
from collections.abc import Callable

_log = logging.getLogger(__name__)
_MOST_CALLERS = 64
_FAULTS = {signal.SIGSEGV, signal.SIGFPE, signal.SIGILL, signal.SIGABRT}


class Listener:
    def __init__(self, server: socket.socket, attend: Callable[[socket.socket, Listener], None]) -> None:
        self._server = server
        self._attend = attend
        self._alarm, self._bell = socket.socketpair()
        self._sockets = weakref.WeakSet([server, self._alarm, self._bell])
        self._changing = threading.Lock()
        self._seats = threading.Semaphore(_MOST_CALLERS)
        server.setblocking(False)
        threading.Thread(target=self._accept, name="jupyter-profiler-agent", daemon=True).start()

    def track(self, peer: socket.socket) -> None:
        with self._changing:
            self._sockets.add(peer)

    def close(self) -> None:
        """Wakes every thread, each of which closes its own socket."""
        with self._changing:
            sockets = list(self._sockets)
        for each in sockets:
            with contextlib.suppress(OSError):
                # Not SSLSocket's, after which a thread that is sending would go on in the clear.
                socket.socket.shutdown(each, socket.SHUT_RDWR)

    def leave_to_parent(self) -> None:
        """After a fork. A child's copies would keep the sockets open when the parent dies."""
        for each in list(self._sockets):
            with contextlib.suppress(OSError):
                os.close(each.detach())

    def _accept(self) -> None:
        # Signals are the job's. Callers' threads inherit this, so a broken pipe cannot end the process.
        signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals() - _FAULTS)
        events = select.poll()
        with self._server, self._alarm, self._bell:
            events.register(self._server, select.POLLIN)
            events.register(self._alarm, select.POLLIN)
            while self._alarm.fileno() not in dict(events.poll()):
                try:
                    peer, _ = self._server.accept()
                    self.track(peer)
                    threading.Thread(
                        target=self._seat, args=[peer], name="jupyter-profiler-caller", daemon=True
                    ).start()
                except (OSError, RuntimeError):
                    time.sleep(0.1)  # The process is out of descriptors or threads.

    def _seat(self, peer: socket.socket) -> None:
        with peer:
            if not self._seats.acquire(blocking=False):
                return
            try:
                self._attend(peer, self)
            except Exception:
                # A caller that leaves or talks nonsense is not worth a line in the job's log.
                _log.debug("A call to the agent ended", exc_info=True)
            finally:
                self._seats.release()
