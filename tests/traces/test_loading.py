import json
import os
import subprocess

import fsspec
import pytest

import jupyter_profiler as jp
from jupyter_profiler.errors import InputError
from jupyter_profiler.traces import cache, mapping
from jupyter_profiler.traces.files import TraceFile
from tests.support.processes import cli_command
from tests.support.xspaces import write_xspace

CHROME = {
    "traceEvents": [{"ph": "X", "cat": "cpu_op", "name": "aten::mm", "pid": 1, "tid": 1, "ts": 1, "dur": 2}]
}


def trace(path, count=1, **settings):
    return write_xspace(path, {"main": [("a:MatMul", at, 1) for at in range(count)]}, **settings)


def op_counts(*paths):
    return {row["name"]: row["count"] for row in jp.load(*paths).ops()}


def test_a_file_a_run_and_any_parent_of_the_newest_run(tmp_path):
    trace(tmp_path / "logs/plugins/profile/2024_01_01_00_00_00/old.xplane.pb", 9)
    file = trace(tmp_path / "logs/plugins/profile/2024_02_01_00_00_00/a.xplane.pb", 2)
    for extra in ("a.trace.json", "ALL_HOSTS.op_stats_v2.pb", "m.hlo_proto.pb", ".cached_tools.json"):
        file.with_name(extra).write_text(json.dumps(CHROME))
    (tmp_path / "logs/config.json").write_text("{}")
    for path in (file, *file.parents[:5]):
        assert (op_counts(path), jp.load(path).hosts) == ({"a": 2}, ["a"])


def test_an_fsspec_url(tmp_path):
    url = f"memory://{tmp_path.name}"
    fsspec.filesystem("memory").pipe(
        f"{url}/plugins/profile/r/a.xplane.pb", trace(tmp_path / "t").read_bytes()
    )
    assert op_counts(url) == {"a": 1}


def test_hosts_are_named_by_manifest_then_rank_then_file(tmp_path):
    trace(tmp_path / "x_1.xplane.pb")
    hosts = [{"name": "x/1", "file": "x_1.xplane.pb"}, {"name": "y", "status": "lost", "message": "It died."}]
    (tmp_path / "capture.json").write_text(json.dumps({"status": "partial", "hosts": hosts}))
    (tmp_path / "any name.json").write_text(json.dumps(CHROME))
    (tmp_path / "b.pt.trace.json").write_text(json.dumps({"distributedInfo": {"rank": 3}, **CHROME}))
    profile = jp.load(tmp_path)
    assert profile.hosts == ["any name", "rank-3", "x/1"]
    assert "y (lost): It died." in profile.notes[0]


def test_sibling_runs_are_pointed_out_and_can_be_read_as_one(tmp_path):
    first = trace(tmp_path / "2024_01_01_00_00_00/a.xplane.pb").parent
    second = trace(tmp_path / "2024_01_01_00_00_03/b.xplane.pb").parent
    later = trace(tmp_path / "2024_01_01_05_00_00/a.xplane.pb").parent
    assert "2024_01_01_00_00_03 (b)" in jp.load(first).notes[0]
    together = jp.load([first, second, first / "a.xplane.pb"])
    assert (together.hosts, together.notes, jp.load(later).notes) == (["a", "b"], [], [])
    assert len(set(jp.load(first, later).hosts)) == 2


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.xplane.pb", lambda whole: b"", "empty"),
        ("a.xplane.pb", lambda whole: whole[:30], "cut short"),
        ("a.xplane.pb", lambda whole: b"\x89PNG\r\n\x1a\n" * 9, "not an XSpace"),
        ("a.xplane.pb", lambda whole: b"\x28\x01", "no planes"),
        ("a.xplane.riegeli", lambda whole: whole, "not supported"),
    ],
)
def test_a_bad_file_is_named_and_leaves_the_others_readable(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content(trace(tmp_path / "good.xplane.pb").read_bytes()))
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        jp.load(tmp_path / name).ops()
    rows = jp.load(tmp_path).ops()
    assert (rows[0]["count"], name in rows.notes[0]) == (1, True)


def test_a_text_converted_file(shared_traces):
    with pytest.raises(InputError, match=r"text_converted\.xplane\.pb.*binary mode"):
        jp.load(shared_traces / "public/damaged").ops()


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "a.xplane.pb").open("wb") as file:
        file.truncate(3 * 10**9)
    with pytest.raises(InputError, match=r"limit of 2\.1 GB"):
        jp.load(tmp_path).ops()


def test_no_traces(tmp_path):
    for path, cause in ((tmp_path, "no traces"), (tmp_path / "absent", "no file"), (None, "not a path")):
        with pytest.raises(InputError, match=cause):
            jp.load(path)


def test_a_process_pool_gives_the_same_result(tmp_path, monkeypatch):
    for host in range(3):
        trace(tmp_path / f"{host}.xplane.pb", host + 1, warnings=["Too many events."])
    monkeypatch.setattr(mapping, "_POOL_WORTH_BYTES", 1)
    monkeypatch.setattr(TraceFile, "read", None)  # Only another process can read now.
    rows = jp.load(tmp_path).ops()
    assert (rows[0]["count"], rows.notes) == (
        6,
        ["The profiler reported a warning: Too many events."],
    )


def test_the_cache_serves_until_the_file_or_the_reader_changes(tmp_path, monkeypatch):
    reads, read = [], TraceFile.read
    monkeypatch.setattr(TraceFile, "read", lambda file: reads.append(file) or read(file))
    file = trace(tmp_path / "a.xplane.pb")
    assert (op_counts(file), op_counts(file), len(reads)) == ({"a": 1}, {"a": 1}, 1)
    assert (op_counts(trace(file, 2)), len(reads)) == ({"a": 2}, 2)
    monkeypatch.setattr(cache, "READER_VERSION", 0)
    assert (op_counts(file), len(reads)) == ({"a": 2}, 3)
    assert list(tmp_path.iterdir()) == [file]
    assert cache.cache_folder().stat().st_mode & 0o077 == 0


def test_a_damaged_or_unwritable_cache_costs_only_time(tmp_path, monkeypatch):
    file = trace(tmp_path / "a.xplane.pb")
    op_counts(file)
    for entry in cache.cache_folder().rglob("*.parquet"):
        entry.write_bytes(entry.read_bytes().replace(b"MatMul", b"Damage")[:-1] + b"1")
    assert jp.load(file).ops()[0]["type"] == "MatMul"
    monkeypatch.setenv("XDG_CACHE_HOME", str(file))
    assert op_counts(file) == {"a": 1}


def test_the_cache_drops_what_was_used_longest_ago(tmp_path):
    files = [trace(tmp_path / f"{index}.xplane.pb") for index in range(3)]
    folders = [cache.CachedTrace(TraceFile.at(str(file))).folder for file in files]
    for age, (file, folder) in enumerate(zip(files, folders, strict=True)):
        op_counts(file)
        os.utime(folder, (age, age))
    op_counts(files[0])
    cache.prune(2.5 * sum(entry.stat().st_size for entry in folders[0].iterdir()))
    assert [folder.exists() for folder in folders] == [True, False, True]


def test_processes_share_a_cold_cache(tmp_path):
    command = cli_command("ops", trace(tmp_path / "a.xplane.pb", 500), "--json")
    processes = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(4)]
    assert [json.loads(process.communicate()[0])[0]["count"] for process in processes] == [500] * 4
