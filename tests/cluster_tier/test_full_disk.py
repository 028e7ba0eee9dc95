"""A log dir on a real file system that fills up. Mounting one takes root."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from tests.support.processes import run_cli


@pytest.fixture
def small_disk(tmp_path):
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", tmp_path], check=True)
    yield tmp_path
    subprocess.run(["umount", tmp_path], check=True)


def capture(hosts, logdir):
    return run_cli("capture", "--hosts", hosts, "--duration", "20ms", "--logdir", logdir, "--json")


def test_a_trace_that_does_not_fit_is_kept_elsewhere_and_the_run_says_partial(small_disk, mock_host):
    large = mock_host(trace=b"x" * 2_000_000)
    done = capture(f"small={mock_host().address} large={large.address}", small_disk)
    manifest = json.loads(done.stdout)
    assert (done.returncode, manifest["status"]) == (3, "partial")
    kept = re.search(r"No space left.*kept in (\S+)\.$", manifest["hosts"][1]["message"])[1]
    assert Path(kept, "large.xplane.pb").read_bytes() == large.trace
    assert sorted(file.name for file in small_disk.rglob("*.*") if file.is_file()) == [
        "capture.json",
        "small.xplane.pb",
    ]


def test_with_no_room_for_the_manifest_nothing_is_published_or_lost(small_disk, mock_host):
    # The plan takes one page, and the trace all the others.
    host = mock_host(trace=b"x" * (2**20 - 4096))
    done = capture(f"a={host.address}", small_disk)
    kept = re.search(r"kept in (\S+);", done.stderr)[1]
    assert (done.returncode, Path(kept, "a.xplane.pb").read_bytes() == host.trace) == (1, True)
    assert [file for file in small_disk.rglob("*") if file.is_file()] == []


def test_a_full_disk_is_refused_before_any_tracing(small_disk, mock_host):
    (small_disk / "ballast").write_bytes(b"x" * 2**20)
    host = mock_host()
    done = capture(host.address, small_disk)
    assert (done.returncode, "No space left" in done.stderr, host.requests) == (2, True, [])
