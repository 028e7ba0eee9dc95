"""The answer to an HTTP call."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from ..errors import missing_extra

try:
    from werkzeug import Response
except ImportError as error:
    raise missing_extra("vertex", "The Vertex AI plugin") from error

StartResponse = Callable[..., Any]


class JsonResponse(Response):
    """Callers of Google's plugin expect a werkzeug response, and a WSGI server expects an iterable."""

    def __iter__(self) -> Iterator[bytes]:
        return self.iter_encoded()


def respond(body: Mapping[str, Any], status: int, start_response: StartResponse | None) -> JsonResponse:
    response = JsonResponse(json.dumps(body), status, content_type="application/json")
    if start_response is not None:
        start_response(response.status, response.headers.to_wsgi_list())
    return response
