import errno
import json
import subprocess
import sys
import uuid
from datetime import datetime
from pathlib import Path

import pytest

from jupyter_profiler.errors import ProfilerError
from jupyter_profiler.store.logdir import LogDir
from jupyter_profiler.store.manifest import HostResult, Manifest
from jupyter_profiler.store.staging import StagedRun, recover

WRITER = """
import os, sys
from jupyter_profiler.store.staging import *
def begin():
    run = StagedRun.begin(LogDir(sys.argv[1]), Manifest(hosts=[HostResult("a"), HostResult("b")]))
    run.save(run.manifest.hosts[0], b"trace")
    return run
"""


@pytest.fixture(params=["disk", "object storage"])
def logdir(request, tmp_path):
    return LogDir(str(tmp_path) if request.param == "disk" else f"memory://{uuid.uuid4().hex}/logs")


def staged(logdir):
    run = StagedRun.begin(logdir, Manifest(hosts=[HostResult("a")]))
    run.save(run.manifest.hosts[0], b"trace")
    return run


def test_a_run_is_out_of_sight_until_it_is_whole(logdir):
    run = staged(logdir)
    assert logdir.fs.find(logdir.path("plugins")) == logdir.runs() == []
    path = run.publish()
    assert [(found.path, found.files) for found in logdir.runs()] == [(path, ("a.xplane.pb", "capture.json"))]
    assert datetime.strptime(run.manifest.id, "%Y_%m_%d_%H_%M_%S")
    assert logdir.fs.find(logdir.path(".staging")) == []
    logdir.delete(run.manifest.id)
    assert logdir.fs.find(logdir.root) == []


def test_captures_in_one_second_get_their_own_folders(logdir):
    paths = [staged(logdir).publish(), *(run.publish() for run in [staged(logdir) for _ in range(3)])]
    assert sorted(run.path for run in logdir.runs()) == sorted(set(paths))
    assert len(set(paths)) == 4


def test_processes_never_share_a_folder(tmp_path):
    program = WRITER + "for _ in range(15): print(begin().publish())"
    writers = [
        subprocess.Popen([sys.executable, "-c", program, tmp_path], stdout=subprocess.PIPE) for _ in range(3)
    ]
    paths = [line for writer in writers for line in writer.communicate()[0].splitlines()]
    assert len(set(paths)) == len(LogDir(str(tmp_path)).runs()) == 45


def test_a_name_taken_meanwhile_on_object_storage_is_left_alone():
    logdir = LogDir(f"memory://{uuid.uuid4().hex}")
    run = staged(logdir)
    logdir.fs.pipe_file(logdir.path("plugins/profile", run.manifest.id, "b.xplane.pb"), b"theirs")
    run.publish()
    assert sorted(found.files for found in logdir.runs()) == [
        ("a.xplane.pb", "capture.json"),
        ("b.xplane.pb",),
    ]


def test_a_name_taken_by_another_tool_meanwhile_is_left_to_it(tmp_path):
    run = staged(LogDir(str(tmp_path)))
    theirs = tmp_path / "plugins/profile" / run.manifest.id
    theirs.mkdir()
    ours = Path(run.publish())
    assert list(theirs.iterdir()) == []
    assert json.loads((ours / "capture.json").read_text())["id"] == ours.name


def test_what_a_killed_writer_received_is_published_as_partial(tmp_path):
    subprocess.run([sys.executable, "-c", WRITER + "run = begin(); os._exit(9)", tmp_path], check=False)
    logdir = LogDir(str(tmp_path))
    alive = staged(logdir)
    recover(logdir)
    (run,) = logdir.runs()
    assert (run.manifest.status, [host.status for host in run.manifest.hosts]) == ("partial", ["ok", "lost"])
    assert [folder.name for folder in (tmp_path / ".staging").iterdir()] == [alive.manifest.id]


def test_a_trace_that_a_full_disk_refuses_is_kept_elsewhere(tmp_path, monkeypatch):
    run = StagedRun.begin(LogDir(str(tmp_path)), Manifest(hosts=[HostResult("a")]))
    write_bytes = Path.write_bytes

    def full_under_the_log_dir(path, data):
        if path.is_relative_to(tmp_path):
            raise OSError(errno.ENOSPC, "No space left on device")
        return write_bytes(path, data)

    monkeypatch.setattr(Path, "write_bytes", full_under_the_log_dir)
    (host,) = run.manifest.hosts
    run.save(host, b"trace")
    assert (host.status, run.publish()) == ("error", None)
    assert Path(host.message.split("kept in ")[1].rstrip("."), "a.xplane.pb").read_bytes() == b"trace"


def test_an_interrupted_upload_is_hidden_and_then_finished_from_the_local_copy(monkeypatch):
    logdir = LogDir(f"memory://{uuid.uuid4().hex}")
    run = staged(logdir)
    run.manifest.metadata["commit"] = "abc"
    put_file = logdir.fs.put_file

    def put_then_fail(*arguments):
        put_file(*arguments)
        raise ConnectionError("reset")

    with monkeypatch.context() as patch, pytest.raises(ProfilerError, match=r"reset.*kept in"):
        patch.setattr(logdir.fs, "put_file", put_then_fail)
        run.publish()
    assert logdir.runs() == []
    recover(logdir)
    (found,) = logdir.runs()
    assert (found.manifest.status, found.manifest.metadata) == ("complete", {"commit": "abc"})


def test_a_store_that_lists_late_is_refused(monkeypatch):
    logdir = LogDir(f"memory://{uuid.uuid4().hex}")
    monkeypatch.setattr(logdir.fs, "ls", lambda *_, **__: [])
    with pytest.raises(ProfilerError, match="two writers could share a run"):
        staged(logdir)
