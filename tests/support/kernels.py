"""A real IPython kernel."""

import contextlib
from dataclasses import dataclass, field

from jupyter_client.manager import start_new_kernel


@dataclass
class CellOutput:
    text: str = ""
    """Everything a reader would see, as plain text."""
    bundles: list = field(default_factory=list)
    errors: list = field(default_factory=list)
    ok: bool = True

    def take(self, message):
        content = message["content"]
        if message["msg_type"] == "stream":
            self.text += content["text"]
        elif message["msg_type"] in ("display_data", "execute_result"):
            self.bundles.append(content["data"])
            self.text += content["data"].get("text/plain", "")
        elif message["msg_type"] == "error":
            self.errors.append(content)


@dataclass
class Kernel:
    manager: object
    client: object

    def run(self, code):
        output = CellOutput()
        reply = self.client.execute_interactive(code, output_hook=output.take, timeout=200)
        output.ok = reply["content"]["status"] == "ok"
        return output


@contextlib.contextmanager
def ipython_kernel(cwd):
    manager, client = start_new_kernel(cwd=str(cwd))
    try:
        yield Kernel(manager, client)
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
