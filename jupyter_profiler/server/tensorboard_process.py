"""TensorBoard on a Unix socket: `python -m jupyter_profiler.server.tensorboard_process LOGDIR SOCKET`."""

import logging
import os
import shutil
import sys
import threading
from pathlib import Path
from typing import Any

from ..lifeline import exit_with_parent


def serve(logdir: str, socket: Path) -> None:
    exit_with_parent(lambda: shutil.rmtree(socket.parent))
    # TensorBoard and XProf both import TensorFlow if they can, and read traces as well without it.
    sys.modules["tensorflow"] = None  # type: ignore[assignment]
    if not logdir.startswith("gs://"):
        os.environ["NO_GCE_CHECK"] = "true"  # no asking a cloud's metadata server for credentials

    from tensorboard import program
    from tensorboard.plugins.base_plugin import TBContext
    from werkzeug.serving import make_server

    class UnixServer(program.TensorBoardServer):
        def __init__(self, wsgi_app: Any, flags: Any) -> None:
            self._server = make_server(self.get_url(), 0, wsgi_app, threaded=True)

        def serve_forever(self) -> None:
            self._server.serve_forever()

        def get_url(self) -> str:
            return f"unix://{socket}"

    logging.getLogger("werkzeug").setLevel(logging.WARNING)  # request lines can hold Jupyter's token
    TBContext.hide_capture_profile_button = True  # XProf reads this; the proxy refuses that route
    board = program.TensorBoard(server_class=UnixServer)
    board.configure(logdir=logdir, load_fast="false")  # the fast loader listens on a TCP port
    board.launch()  # unlike `main`, does not offer this server for `%tensorboard` to reuse by its port
    threading.Event().wait()


if __name__ == "__main__":
    serve(sys.argv[1], Path(sys.argv[2]))
