import json
import os
import pty
import signal
import subprocess
from pathlib import Path

import pytest

from tests.support.processes import cli_command, free_port, run_cli, wait_until


def test_hosts_capture_and_list(tf_worker, tmp_path):
    closed = f"127.0.0.1:{free_port()}"
    (tmp_path / "cluster.json").write_text(json.dumps({"cluster": {"worker": [tf_worker.address, closed]}}))
    hosts = json.loads(run_cli("hosts", "--cluster", "cluster.json", "--json", cwd=tmp_path).stdout)
    assert [(h["name"], h["status"]) for h in hosts] == [("worker-0", "ok"), ("worker-1", "unreachable")]

    done = run_cli("capture", "--cluster", "cluster.json", "--duration", "300ms", "--json", cwd=tmp_path)
    capture = json.loads(done.stdout)
    assert (done.returncode, capture["status"]) == (3, "partial")
    assert Path(capture["path"], "worker-0.xplane.pb").is_relative_to(tmp_path / "logs")
    assert json.loads(run_cli("list", "--json", cwd=tmp_path).stdout) == [capture]


def test_labels_stay_text_in_the_terminal(mock_host, tmp_path):
    arguments = ("--hosts", mock_host().address, "--duration", "0.02", "--logdir", tmp_path)
    done = run_cli("capture", *arguments, "--label", "[red]x\x1b[2J")
    assert (done.returncode, done.stderr) == (0, "")
    assert "Traced 1 host." in done.stdout
    assert "[red]x\ufffd[2J" in run_cli("list", tmp_path).stdout


@pytest.mark.parametrize(
    ("arguments", "code", "cause"),
    [
        (["capture"], 2, "No hosts are known"),
        (["capture", "--hosts", "a:b"], 2, "port"),
        (["capture", "--cluster", "absent.json"], 2, "absent.json"),
        (["capture", "--hosts", f"127.0.0.1:{free_port()}", "--json"], 1, "refused"),
        (["list", "absent"], 2, "no folder"),
        (["dance"], 2, "No such command"),
    ],
)
def test_failures_have_a_cause_an_exit_code_and_no_traceback(tmp_path, arguments, code, cause):
    done = run_cli(*arguments, cwd=tmp_path)
    assert done.returncode == code
    assert cause in done.stderr
    assert "Traceback" not in done.stderr


def test_a_terminal_shows_progress_and_an_interrupt_keeps_the_traces(mock_host, tmp_path):
    screen, terminal = pty.openpty()
    command = cli_command("capture", "--hosts", mock_host().address, "--duration", "50s", "--json")
    environment = {**os.environ, "TERM": "xterm"}
    with subprocess.Popen(
        command, cwd=tmp_path, env=environment, stdout=subprocess.PIPE, stderr=terminal
    ) as cli:
        wait_until(lambda: b"Recording" in os.read(screen, 65536))
        cli.send_signal(signal.SIGINT)
        capture = json.loads(cli.stdout.read())
    os.close(screen)
    os.close(terminal)
    assert (cli.returncode, capture["status"]) == (0, "complete")
    assert capture["duration_ms"] < 50_000
