"""Who may call over a network. The token itself never travels: a caller signs a fresh challenge with it."""

from __future__ import annotations

import hmac
import os
import ssl
from dataclasses import dataclass, field

from ...errors import InputError

TOKEN_VARIABLE = "JUPYTER_PROFILER_TOKEN"


def find_token(given: str | None) -> str:
    return (given or os.environ.get(TOKEN_VARIABLE, "")).strip()


def sign(token: str, challenge: str) -> str:
    return hmac.new(os.fsencode(token), f"jupyter-profiler {challenge}".encode(), "sha256").hexdigest()


@dataclass(frozen=True)
class Access:
    token: str = field(repr=False)
    tls: ssl.SSLContext | None

    @classmethod
    def load(cls, token: str | None, certfile: str | None, keyfile: str | None) -> Access:
        if not (token := find_token(token)):
            raise InputError(
                "Listening on a network needs a token.", f"Set {TOKEN_VARIABLE}, or pass token=."
            )
        if not (certfile or keyfile):
            return cls(token, None)
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        try:
            # With no password, OpenSSL would stop the job to ask for one.
            tls.load_cert_chain(certfile or "", keyfile, password="")
        except OSError as error:
            raise InputError(
                f"The certificate or its key cannot be loaded: {error}.",
                "Give certfile and keyfile as PEM files with no password.",
            ) from error
        return cls(token, tls)

    def admits(self, challenge: str, signature: object) -> bool:
        return hmac.compare_digest(sign(self.token, challenge).encode(), str(signature).encode())
