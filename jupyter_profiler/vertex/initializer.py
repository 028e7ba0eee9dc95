"""`init()`, and the chief's HTTP server."""

from __future__ import annotations

import logging
import os
import socket
import threading
from collections.abc import Iterable
from socketserver import ThreadingMixIn
from typing import Any
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer

from ..errors import InputError, SetupError, quoted
from . import environment_variables
from .readiness import port_in
from .tf_profiler import TFProfiler

_log = logging.getLogger(__name__)
_starting = threading.Lock()
_profiler_ports: set[int] = set()
_servers: dict[int, WSGIServer] = {}


class _Server(ThreadingMixIn, WSGIServer):
    daemon_threads = True


class _Server6(_Server):
    address_family = socket.AF_INET6


class _Handler(WSGIRequestHandler):
    # A caller that connects and says nothing must not hold a thread of the training process.
    timeout = 30

    def log_message(self, format: str, *args: Any) -> None:
        _log.debug(format, *args)


def init(plugin: str = "tensorflow", *, bind_address: str | None = None) -> None:
    """Makes this job answer TensorBoard's Capture button. Where it cannot, it logs why and returns.

    The chief listens on `bind_address`, else JUPYTER_PROFILER_BIND_ADDRESS, else all interfaces.
    """
    if plugin != "tensorflow":
        raise InputError(f"There is no plugin {quoted(plugin)}.", 'The only one is "tensorflow".')
    if not TFProfiler.can_initialize():
        return
    is_chief = TFProfiler.post_setup_check()
    if is_chief and environment_variables.http_handler_port is None:
        raise SetupError(
            "AIP_HTTP_HANDLER_PORT (http_handler_port) is not set, so the chief cannot take calls.",
            "Enable the profiler for this Vertex AI job, or set that variable to a free port.",
        )
    http_port = port_in("http_handler_port") if is_chief else None
    with _starting:
        if (profiler_port := port_in("tf_profiler_port")) not in _profiler_ports:
            TFProfiler.setup()
            _profiler_ports.add(profiler_port)
        if http_port and http_port not in _servers:
            _serve(bind_address or os.environ.get("JUPYTER_PROFILER_BIND_ADDRESS") or "0.0.0.0", http_port)


def _serve(address: str, port: int) -> None:
    try:
        server = (_Server6 if ":" in address else _Server)((address, port), _Handler)
    except OSError as error:
        # Training matters more than its profiler.
        _log.error("Profiling is off: %s port %d cannot be opened: %s. Choose another.", address, port, error)
        return
    server.set_app(_application)
    _servers[port] = server
    threading.Thread(target=server.serve_forever, name="jupyter-profiler-vertex", daemon=True).start()


def _application(environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
    from .response import respond

    plugin = TFProfiler()
    routes = {f"/{plugin.PLUGIN_NAME}{path}": route for path, route in plugin.get_routes().items()}
    if route := routes.get(environ["PATH_INFO"]):
        return route(environ, start_response)
    return respond({"error": f"There is no such path. Call {', '.join(routes)}."}, 404, start_response)
