"""A notebook's session on a real server, with a client of its kernel that stands for the browser."""

import contextlib
import json
import queue

from jupyter_client import BlockingKernelClient

from .processes import wait_until


class Notebook:
    def __init__(self, server, kernel_id):
        self.server = server
        self.id = kernel_id
        self.client = BlockingKernelClient()
        self.messages = []
        file = server.log.parent / "jupyter_runtime_dir" / f"kernel-{kernel_id}.json"
        self.client.load_connection_info(json.loads(file.read_text()))
        self.client.start_channels(hb=False)

    def start(self, code):
        """Returns the request's id once the server knows that the cell runs."""
        request = self.client.execute(f"print('begun', flush=True)\n{code}", allow_stdin=True)
        wait_until(lambda: "begun" in self.printed(request), 60)
        return request

    def finish(self, request):
        wait_until(lambda: {"execution_state": "idle"} in self._contents(request), 60)
        wait_until(lambda: self.model()["execution_state"] == "idle", 10)
        return self.printed(request).removeprefix("begun\n")

    def run(self, code):
        return self.finish(self.start(code))

    def printed(self, request):
        return "".join(each.get("text", each.get("evalue", "")) for each in self._contents(request))

    def _contents(self, request):
        with contextlib.suppress(queue.Empty):
            while True:
                self.messages.append(self.client.get_iopub_msg(timeout=0))
        return [each["content"] for each in self.messages if each["parent_header"].get("msg_id") == request]

    def model(self):
        return self.server.request(f"api/kernels/{self.id}").json()

    def row(self):
        return next(row for row in self.server.api("notebooks").json() if row["id"] == self.id)

    def begin_capture(self, **options):
        return self.server.api(f"notebooks/{self.id}/capture", "POST", {"duration": "200ms", **options})

    def capture(self):
        reply = self.begin_capture()
        assert reply.status == 202, reply.body
        path = f"captures/{reply.json()['id']}"
        wait_until(lambda: self.server.api(path).json()["status"] != "running", 60)
        return self.server.api(path).json()


@contextlib.contextmanager
def running_notebook(server, path="train.ipynb", kernel="python3"):
    body = {"path": path, "type": "notebook", "kernel": {"name": kernel}}
    session = server.request("api/sessions", "POST", body).json()
    notebook = Notebook(server, session["kernel"]["id"])
    try:
        notebook.client.wait_for_ready(60)
        yield notebook
    finally:
        notebook.client.stop_channels()
        server.request(f"api/sessions/{session['id']}", "DELETE")
