import io
import uuid
import zipfile

import pytest

from jupyter_profiler import ProfilerPanel
from jupyter_profiler.notebook import panel as panel_module
from tests.support.processes import wait_until


class Page:
    """The browser's end of the panel's comm."""

    def __init__(self, panel):
        self.panel = panel
        self.messages = []
        panel.send = lambda message, buffers=None: self.messages.append({**message, "buffers": buffers})

    def ask(self, method, *args):
        request = {"id": uuid.uuid4().hex, "method": method, "args": args}
        self.panel._handle_custom_msg(request, [])
        wait_until(lambda: len(self._about(request)) == 2)
        received, reply = self._about(request)
        assert received["kind"] == "received"
        return reply

    def capture(self, duration="100ms"):
        capture = self.ask("start", {"hosts": ["worker"], "duration": duration})["value"]
        wait_until(lambda: self.panel.status == "complete")
        return capture["id"]

    def _about(self, request):
        return [message for message in self.messages if message.get("id") == request["id"]]


@pytest.fixture
def page(mock_host, tmp_path):
    panel = ProfilerPanel(f"worker={mock_host().address}", tmp_path)
    yield Page(panel)
    panel.close()


def test_python_can_observe_hosts_and_captures(page):
    panel, seen = page.panel, []
    panel.observe(lambda change: seen.append((change.new, panel.last_capture is not None)), "status")
    page.ask("hosts")
    page.capture()
    assert [(host["name"], host["status"]) for host in panel.hosts] == [("worker", "ok")]
    assert wait_until(lambda: seen[1:] and seen) == [("running", False), ("complete", True)]
    assert (panel.last_capture.path / "worker.xplane.pb").is_file()
    assert str(panel.last_capture.path) in panel._repr_mimebundle_()[0]["text/plain"]


def test_progress_is_pushed_without_being_asked_for(page):
    page.capture("2s")
    pushed = [message["capture"] for message in page.messages if message["kind"] == "capture"]
    assert any(0.3 < capture.get("progress", 0) < 0.9 for capture in pushed)
    assert pushed[-1]["status"] == "complete"


def test_a_failing_observer_does_not_harm_the_panel(page):
    page.panel.observe(lambda _: 1 / 0, ["hosts", "last_capture"])
    assert page.ask("hosts")["kind"] == "result"
    page.capture()
    assert page.panel.last_capture.status == "complete"


def test_a_download_is_a_zip_up_to_a_limit(page, monkeypatch):
    capture_id = page.capture()
    (data,) = page.ask("archive", capture_id)["buffers"]
    assert any(name.endswith("worker.xplane.pb") for name in zipfile.ZipFile(io.BytesIO(data)).namelist())
    monkeypatch.setattr(panel_module, "_LARGEST_DOWNLOAD_MB", 0)
    assert "sidebar" in page.ask("archive", capture_id)["message"]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (("start", {"hosts": ["worker"], "duration": "soon"}), "soon"),
        (("add_hosts", "worker:99999"), "99999"),
        (("__init__",), "no action"),
    ],
)
def test_a_refusal_reaches_the_page(page, call, cause):
    reply = page.ask(*call)
    assert reply["kind"] == "error"
    assert cause in reply["message"]
