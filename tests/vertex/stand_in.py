"""The few calls of Vertex TensorBoard and Cloud Storage that an upload makes, on loopback."""

import base64
import json
import threading
from urllib.parse import urlsplit

import google_crc32c
from werkzeug import Request, Response
from werkzeug.serving import make_server


class VertexStandIn:
    BOARD = "projects/1/locations/us-central1/tensorboards/7"

    def __init__(self):
        self.created = {}
        self.blobs = {}
        self.written = []
        self.denied = False
        self._server = make_server("127.0.0.1", 0, Request.application(self._answer), threaded=True)
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def _answer(self, request):
        assert "Authorization" not in request.headers
        path = urlsplit(request.url).path.removeprefix("/v1/")
        if self.denied:
            return reply({"error": {"code": 403, "message": "Permission denied on the TensorBoard"}}, 403)
        if path == self.BOARD:
            return reply({"name": path, "blobStoragePathPrefix": "bucket/folder"})
        if path == "/upload/storage/v1/b/bucket/o":
            return reply({}, Location=f"{self.url}/blob/{json.loads(request.data)['name']}")
        if path.startswith("/blob/"):
            self.blobs[path.removeprefix("/blob/")] = request.get_data()
            return reply(
                {"crc32c": base64.b64encode(google_crc32c.Checksum(request.get_data()).digest()).decode()}
            )
        if path.endswith(":write"):
            self.written.append((path.removesuffix(":write"), json.loads(request.data)))
            return reply({})
        if request.method != "POST":
            return reply({"error": {"code": 404, "message": "Not found"}}, 404)
        chosen = request.args.get("tensorboardExperimentId") or request.args.get("tensorboardRunId")
        name = f"{path}/{chosen or len(self.created)}"
        if name in self.created:
            return reply({"error": {"code": 409, "message": "It exists", "status": "ALREADY_EXISTS"}}, 409)
        self.created[name] = json.loads(request.data or b"{}")
        return reply({"name": name})


def reply(body, status=200, **headers):
    return Response(json.dumps(body), status, headers, content_type="application/json")
