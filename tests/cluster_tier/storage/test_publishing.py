import os
import signal
import socket
import subprocess
import sys
from collections import Counter

import pytest

import jupyter_profiler as jp
from jupyter_profiler.errors import NotFoundError, SetupError
from jupyter_profiler.store.logdir import LogDir
from jupyter_profiler.store.manifest import HostResult, Manifest
from jupyter_profiler.store.staging import StagedRun, recover
from jupyter_profiler.store.storage import for_each
from jupyter_profiler.traces.locating import locate
from tests.support.processes import free_port

WRITER = """
import os, signal, sys
from jupyter_profiler.store.staging import *
logdir = LogDir(sys.argv[1])
def begin():
    run = StagedRun.begin(logdir, Manifest(label=str(os.getpid()), hosts=[HostResult("a"), HostResult("b")]))
    for host in run.manifest.hosts:
        run.save(host, str(os.getpid()).encode())
    return run
def die_after(method):
    call = getattr(logdir.fs, method)
    setattr(logdir.fs, method, lambda *given: (call(*given), os.kill(os.getpid(), signal.SIGKILL)))
"""


def test_writers_on_different_machines_never_share_a_run(bucket, tmp_path):
    program = WRITER + "logdir.runs(); print(flush=True); input()\nfor _ in range(6): begin().publish()"
    writers = [
        subprocess.Popen(
            [sys.executable, "-c", program, bucket],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
            env={**os.environ, "JUPYTER_DATA_DIR": str(tmp_path / machine)},
        )
        for machine in "abc"
    ]
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:
        writer.stdin.write(b"go\n")
    for writer in writers:
        writer.communicate()
    logdir = LogDir(bucket)
    runs = logdir.runs()
    assert Counter(run.manifest.label for run in runs) == {str(writer.pid): 6 for writer in writers}
    for run in runs:
        assert {logdir.fs.cat_file(f"{run.path}/{host}.xplane.pb").decode() for host in "ab"} == {
            run.manifest.label
        }


@pytest.mark.parametrize(("last_call", "is_whole"), [("put_file", False), ("rm_file", True)])
def test_a_killed_upload_is_never_a_run_and_is_finished_once(bucket, last_call, is_whole):
    program = (
        WRITER + f"run = begin(); print(run.manifest.id, flush=True); die_after({last_call!r}); run.publish()"
    )
    writer = subprocess.run([sys.executable, "-c", program, bucket], stdout=subprocess.PIPE, text=True)
    assert writer.returncode == -signal.SIGKILL
    logdir, run_id = LogDir(bucket), writer.stdout.strip()
    assert len(logdir.runs()) == is_whole
    if not is_whole:
        assert len(logdir.fs.ls(logdir.path("plugins/profile", run_id))) > 1
        for path in (bucket, logdir.url("plugins/profile", run_id)):
            with pytest.raises(NotFoundError, match=r"no traces|has not finished"):
                jp.load(path)
    recover(logdir)
    (run,) = logdir.runs()
    assert (run.manifest.id, run.manifest.status, len(run.files)) == (run_id, "complete", 3)
    assert not [file for file in logdir.fs.find(logdir.root) if file.endswith((".claim", ".uploading"))]


@pytest.mark.parametrize(
    ("variable", "value", "cause"),
    [
        ("AWS_SECRET_ACCESS_KEY", "wrong", "signature"),
        ("AWS_ACCESS_KEY_ID", "nobody", "access key ID"),
        ("AWS_ACCESS_KEY_ID", "reader", "cannot be written: Access Denied"),
        ("AWS_ENDPOINT_URL", "http://127.0.0.1:{}", "Could not connect"),
    ],
)
def test_bad_settings_are_refused_before_tracing_and_can_be_mended(s3, mock_host, variable, value, cause):
    host = mock_host()
    with pytest.MonkeyPatch.context() as patch, pytest.raises(SetupError, match=cause):
        patch.setenv(variable, value.format(free_port()))
        jp.capture(host.address, "50ms", s3)
    assert host.requests == []
    assert jp.capture(host.address, "50ms", s3).status == "complete"


def test_a_silent_endpoint_is_given_up_on(s3, monkeypatch):
    monkeypatch.setattr("jupyter_profiler.store.storage._ANSWER_WITHIN_S", 1)
    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(SetupError, match="did not answer"):
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{silent.getsockname()[1]}")
        LogDir(s3).runs()


def test_a_missing_bucket_is_refused_and_not_made(bucket):
    missing = bucket.replace("//traces/", "//absent/")
    for attempt in (
        lambda: StagedRun.begin(LogDir(missing), Manifest()),
        LogDir(missing).runs,
        lambda: jp.load(missing),
    ):
        with pytest.raises(SetupError, match=r"bucket of .* does not exist"):
            attempt()


def test_listing_hundreds_of_runs_takes_few_requests_and_misses_no_change(s3, monkeypatch):
    logdir = LogDir(s3)

    def write(number, label=""):
        manifest = Manifest(label=label, status="complete", hosts=[HostResult("a", file="a.xplane.pb")])
        for name, data in (("a.xplane.pb", b"trace"), ("capture.json", manifest.to_bytes())):
            logdir.fs.pipe_file(logdir.path("plugins/profile", f"run{number}", name), data)

    for_each(write, range(300))
    requests, call = [], logdir.fs._call_s3

    async def counted(method, *arguments, **settings):
        requests.append((method, settings.get("Key", "").rpartition("/")[2]))
        return await call(method, *arguments, **settings)

    monkeypatch.setattr(logdir.fs, "_call_s3", counted)
    assert len(logdir.runs()) == 300
    assert {name for method, name in requests if method == "get_object"} == {"capture.json"}
    requests.clear()
    assert len(LogDir(s3).runs()) == 300
    assert 0 < len(requests) <= 4

    write(7, "changed")
    write(300, "new")
    logdir.delete("run8")
    requests.clear()
    labels = {run.manifest.id: run.manifest.label for run in LogDir(s3).runs()}
    assert (labels["run7"], labels["run300"], "run8" in labels) == ("changed", "new", False)
    assert requests.count(("get_object", "capture.json")) == 2


def test_a_files_identity_follows_its_content_however_it_is_found(bucket):
    logdir = LogDir(bucket)
    logdir.fs.pipe_file(logdir.path("a.xplane.pb"), b"first")
    (first,) = {locate([path]).files[0].identity for path in (bucket, bucket, f"{bucket}/a.xplane.pb")}
    logdir.fs.pipe_file(logdir.path("a.xplane.pb"), b"other")
    assert locate([bucket]).files[0].identity != first


def test_a_trace_in_many_parts_arrives_whole(s3):
    logdir, data = LogDir(s3), os.urandom(1 << 20) * 110
    run = StagedRun.begin(logdir, Manifest(hosts=[HostResult("a")]))
    run.save(run.manifest.hosts[0], data)
    file = f"{run.publish()}/a.xplane.pb"
    assert logdir.fs.cat_file(file) == data
    assert locate([s3]).files == locate([file]).files


def test_a_file_that_a_worker_wrote_to_the_bucket_is_collected_and_cleared(gs):
    logdir = LogDir(gs)
    run = StagedRun.begin(logdir, Manifest(hosts=[HostResult("a")]))
    (host,) = run.manifest.hosts
    assert run.incoming.startswith(f"{gs}/.staging/")
    assert run.take_delivery("session", host) is None
    logdir.fs.pipe_file(f"{run.incoming}/session/a.xplane.pb", b"trace")
    assert logdir.runs() == []
    run.save(host, run.take_delivery("session", host))
    assert logdir.fs.cat_file(f"{run.publish()}/a.xplane.pb") == b"trace"
    assert logdir.fs.find(logdir.path(".staging")) == []
