import contextlib
import json
import os
import socket
import subprocess
import sys
import threading

import requests

import jupyter_profiler as jp
from tests.support.processes import free_port

JOB = """
import os, sys, threading, time
import tensorflow as tf
from jupyter_profiler import vertex as cloud_profiler

cloud_profiler.init(bind_address="127.0.0.1")
threading.Thread(target=lambda: (sys.stdin.read(), os._exit(0)), daemon=True).start()
step = lambda x: x @ x
step.__name__ = sys.argv[1]
step = tf.function(step)
step(tf.ones((64, 64)))
print("training", flush=True)
while True:
    step(tf.ones((64, 64)))
    time.sleep(0.02)
"""


def relay(listener, port):
    def copy(source, target):
        with (
            contextlib.suppress(OSError),
            source.makefile("rb", 0) as reader,
            target.makefile("wb") as writer,
        ):
            while data := reader.read(65536):
                writer.write(data)
                writer.flush()

    with contextlib.suppress(OSError):
        while True:
            caller, worker = listener.accept()[0], socket.create_connection(("127.0.0.1", port))
            for ends in ((caller, worker), (worker, caller)):
                threading.Thread(target=copy, args=ends, daemon=True).start()


def test_two_processes_call_init_and_are_captured_over_http(vertex):
    """Two processes on one machine cannot share the profiler port, so 127.0.0.2 relays to the second."""
    cluster = {"workerpool0": ["127.0.0.1:2222"], "workerpool1": ["127.0.0.2:2222"]}
    ports = {"workerpool0": int(vertex.tf_profiler_port), "workerpool1": free_port()}
    with contextlib.ExitStack() as stack:
        jobs = []
        for role, port in ports.items():
            spec = json.dumps({"cluster": cluster, "task": {"type": role, "index": 0}})
            environment = {**os.environ, "CLUSTER_SPEC": spec, "AIP_TF_PROFILER_PORT": str(port)}
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            jobs.append(
                stack.enter_context(
                    subprocess.Popen([sys.executable, "-c", JOB, role], env=environment, **pipes)
                )
            )
        assert [job.stdout.readline() for job in jobs] == [b"training\n"] * 2
        listener = stack.enter_context(
            socket.create_server(("127.0.0.2", ports["workerpool0"]), reuse_port=True)
        )
        threading.Thread(target=relay, args=(listener, ports["workerpool1"]), daemon=True).start()
        reply = requests.get(
            f"http://127.0.0.1:{vertex.http_handler_port}/profile/capture_profile?duration=500"
        )
        assert [job.poll() for job in jobs] == [None, None]
    assert (reply.status_code, reply.json()["capture"]["status"]) == (200, "complete")
    hosts = jp.load(vertex.tensorboard_log_dir).report().hosts
    assert [(host["name"], host["steps"]["basis"]) for host in hosts] == [
        (f"{role}-0", f"calls of {role}") for role in cluster
    ]
