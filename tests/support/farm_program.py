"""Many stand-in profiler servers in one process: `farm_program.py COUNT FOLDER`.

It prints its ports. Then, for each line that it reads, it prints by how many seconds each request since the last
line was ahead of its start. It ends when its standard input closes.

A host's name says how it behaves: `hung*` never answers, and `late*` begins half a second late. Each sends
FOLDER/<its name>.xplane.pb if that exists, and otherwise FOLDER/any.xplane.pb.
"""

import asyncio
import json
import os
import resource
import sys
import time
from functools import lru_cache
from pathlib import Path

import grpc

from jupyter_profiler.recording.protocol import SERVICE, ProfileRequest, ProfileResponse
from tests.support.xspaces import xplane_pb2

traces = {file.name.partition(".")[0]: file.read_bytes() for file in Path(sys.argv[2]).glob("*.xplane.pb")}
margins = []


def window(start_ns, duration_ms):
    """Serialized XSpaces join by concatenation, so this can follow a trace's other planes."""
    space = xplane_pb2.XSpace()
    plane = space.planes.add(name="Task Environment")
    times = {"profile_start_time": start_ns, "profile_stop_time": start_ns + duration_ms * 10**6}
    for key, (name, value) in enumerate(times.items(), 1):
        plane.stat_metadata[key].name = name
        plane.stats.add(metadata_id=key, uint64_value=value)
    return space.SerializeToString()


@lru_cache(maxsize=4)
def reply(trace, start_ns, duration_ms):
    return ProfileResponse(xspace=traces[trace] + window(start_ns, duration_ms)).SerializeToString()


async def profile(message, _):
    arrived_ns = time.time_ns()
    request = ProfileRequest.FromString(message)
    name, options = request.host_name, request.opts
    margins.append((options.start_timestamp_ns - arrived_ns) / 1e9)
    start_ns = max(arrived_ns, options.start_timestamp_ns) + name.startswith("late") * 500_000_000
    end = start_ns / 1e9 + options.duration_ms / 1000
    await asyncio.sleep(3600 if name.startswith("hung") else end - time.time())
    return reply(name if name in traces else "any", start_ns, options.duration_ms)


async def terminate(*_):
    return b""


async def serve(count):
    server = grpc.aio.server(options=[("grpc.so_reuseport", 0)])
    methods = {"Profile": profile, "Terminate": terminate}
    handlers = {name: grpc.unary_unary_rpc_method_handler(method) for name, method in methods.items()}
    server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(SERVICE, handlers)])
    ports = [server.add_insecure_port("127.0.0.1:0") for _ in range(count)]
    await server.start()
    print(json.dumps(ports), flush=True)
    while await asyncio.to_thread(sys.stdin.readline):
        print(json.dumps(margins), flush=True)
        margins.clear()
    os._exit(0)


hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
resource.setrlimit(resource.RLIMIT_NOFILE, (4096 if hard < 0 else hard, hard))
asyncio.run(serve(int(sys.argv[1])))
