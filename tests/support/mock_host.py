"""A stand-in profiler server, for faults that real workers do not show on demand."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import grpc

from jupyter_profiler.recording.protocol import SERVICE, ProfileRequest, ProfileResponse, TerminateRequest

# An XSpace with one empty plane, named /host:CPU.
EMPTY_XSPACE = b"\n\x0b\x12\t/host:CPU"


class MockHost:
    """`behaviour` is ok, idle, busy, hang, keeps_file or error; a list gives one for each call."""

    def __init__(self, behaviour="ok", trace=EMPTY_XSPACE, port=0, service=SERVICE):
        self.behaviours = [behaviour] if isinstance(behaviour, str) else list(behaviour)
        self.trace = trace
        self.requests = []
        self.terminated = []
        self.active = 0
        self._server = grpc.server(ThreadPoolExecutor(16))
        methods = {
            "Profile": grpc.unary_unary_rpc_method_handler(self._profile),
            "Terminate": grpc.unary_unary_rpc_method_handler(self._terminate),
        }
        self._server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(service, methods)])
        self.port = self._server.add_insecure_port(f"127.0.0.1:{port}")
        self.address = f"127.0.0.1:{self.port}"
        self._counting = threading.Lock()
        self._server.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        self._server.stop(0).wait()

    def _terminate(self, message, context):
        self.terminated.append(TerminateRequest.FromString(message).session_id)
        return b""

    def _profile(self, message, context):
        request = ProfileRequest.FromString(message)
        behaviour = self.behaviours[min(len(self.requests), len(self.behaviours) - 1)]
        self.requests.append(request)
        if behaviour == "busy":
            context.abort(grpc.StatusCode.INTERNAL, "Another profiling session active.")
        if behaviour == "error":
            context.abort(grpc.StatusCode.INTERNAL, "CUPTI is broken")
        end = request.opts.start_timestamp_ns / 1e9 + request.opts.duration_ms / 1000
        with self._counting:
            self.active += 1
        while context.is_active() and (
            behaviour == "hang" or (time.time() < end and request.session_id not in self.terminated)
        ):
            time.sleep(0.005)
        with self._counting:
            self.active -= 1
        trace = self.trace if behaviour == "ok" else b""
        return ProfileResponse(xspace=trace, empty_trace=behaviour == "idle").SerializeToString()
