from jupyter_server.auth import Authorizer


class ReadOnlyOnRequest(Authorizer):
    """Lets one server play both a reader and a writer, by a header."""

    def is_authorized(self, handler, user, action, resource):
        return action == "read" or "X-Read-Only" not in handler.request.headers
