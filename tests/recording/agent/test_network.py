"""Agents at an address: tokens, TLS and clocks, all over loopback."""

import json
import socket
import subprocess
from datetime import datetime

import pytest

import jupyter_profiler as jp
from jupyter_profiler.api import RunningCapture
from jupyter_profiler.cluster import wire
from jupyter_profiler.config import load_profiler

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
TOKEN = "correct-horse-battery"
LISTENING = {"address": "127.0.0.1:0", "token": TOKEN}


@pytest.fixture
def outcome(tmp_path):
    def of(address, **settings):
        profiler = load_profiler(address, tmp_path / "logs")
        for name, value in settings.items():
            setattr(profiler, name, value)
        (host,) = RunningCapture(profiler, {"duration": "10ms"}).result().hosts
        return f"{host.status} {host.message}".strip()

    return of


def certificate(folder, name):
    files = {"certfile": str(folder / f"{name}.pem"), "keyfile": str(folder / f"{name}.key")}
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=job"
    outputs = ["-out", files["certfile"], "-keyout", files["keyfile"]]
    subprocess.run([*command.split(), "-addext", "subjectAltName=IP:127.0.0.1", *outputs], check=True)
    return files


def test_a_network_needs_the_token_which_is_never_stored(served, outcome, monkeypatch, tmp_path):
    job = served(**LISTENING)
    assert "needs a token" in outcome(job.address)
    assert "refused the token" in outcome(job.address, token="wrong")
    assert job.ask("history") == []
    assert outcome(job.address, token=TOKEN) == "ok"
    monkeypatch.setenv("JUPYTER_PROFILER_TOKEN", f"{TOKEN}\n")
    assert outcome(job.address) == "ok"
    assert job.log() == ""
    assert not any(TOKEN.encode() in file.read_bytes() for file in tmp_path.rglob("*.json"))


def test_what_cannot_be_served_is_logged_and_the_job_goes_on(served):
    assert "needs a token" in (job := served(address="127.0.0.1:0")).log()
    assert job.address == f"agent://{job.pid}"
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "in use" in served(address=f"127.0.0.1:{taken.getsockname()[1]}", token=TOKEN).log()
    assert "cannot be loaded" in (job := served(**LISTENING, certfile="absent.pem")).log()
    assert job.address == f"agent://{job.pid}"


def test_a_caller_that_skips_the_token_or_talks_nonsense_gets_nothing(served, outcome):
    job = served(**LISTENING)
    for said in (wire.OPENING + wire.encode(call="describe") * 2, wire.OPENING + b"[1]\n", b"\xff" * 5000):
        with socket.create_connection(("127.0.0.1", int(job.address.partition(":")[2]))) as peer:
            peer.sendall(said)
            assert b"pid" not in peer.makefile("rb").read()
    assert (outcome(job.address, token=TOKEN), job.log()) == ("ok", "")


def test_tls_is_verified_and_never_dropped(served, outcome, tmp_path):
    ours, other = certificate(tmp_path, "ours"), certificate(tmp_path, "other")
    secured, clear = served(**LISTENING, **ours), served(**LISTENING)
    assert outcome(secured.address, token=TOKEN, ca_file=ours["certfile"]) == "ok"
    assert "Set c.Profiler.ca_file" in outcome(secured.address, token=TOKEN)
    assert "verify failed" in outcome(secured.address, token=TOKEN, ca_file=other["certfile"])
    assert "has no TLS" in outcome(clear.address, token=TOKEN, ca_file=ours["certfile"])
    assert outcome(f"agent://{clear.pid}", ca_file=ours["certfile"]) == "ok"


def test_a_wrong_clock_is_measured_and_the_start_corrected(served, monkeypatch, tmp_path):
    monkeypatch.setenv("JUPYTER_PROFILER_TOKEN", TOKEN)
    skews = (-5000, 0, 300)
    jobs = [served(**LISTENING, clock_skew=skew) for skew in skews]
    capture = jp.capture([job.address for job in jobs], "10ms", tmp_path)
    manifest = json.loads((capture.path / "capture.json").read_text())
    assert [host["clock_offset_ns"] / 1e9 for host in manifest["hosts"]] == pytest.approx(skews, abs=1)
    started = datetime.fromisoformat(manifest["started"]).timestamp()
    assert [job.ask("history[0][1]") for job in jobs] == pytest.approx([started] * 3, abs=5)
