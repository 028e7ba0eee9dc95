"""Errors that name a cause and a remedy. Each class fixes its HTTP status and exit code."""

from __future__ import annotations

EXIT_PARTIAL = 3
EXIT_REGRESSION = 4


class ProfilerError(Exception):
    """Something could not be done. `str(error)` is the cause, then the remedy."""

    http_status = 500
    exit_code = 1

    def __init__(self, cause: str, remedy: str = "") -> None:
        super().__init__(cause, remedy)
        self.cause = cause
        self.remedy = remedy

    def __str__(self) -> str:
        return f"{self.cause} {self.remedy}".strip()


class InputError(ProfilerError, ValueError):
    """The caller gave a malformed value."""

    http_status = 400
    exit_code = 2


class ForbiddenError(InputError):
    http_status = 403


class NotFoundError(InputError):
    http_status = 404


class SetupError(InputError):
    """The settings or the environment are wrong, which an HTTP caller cannot mend."""

    http_status = 500


def missing_extra(extra: str, purpose: str) -> SetupError:
    return SetupError(
        f"{purpose} needs packages that are not installed.",
        f'Run: pip install "jupyter_profiler[{extra}]"',
    )


def quoted(value: object) -> str:
    """A user's value for a message, cut short so that a huge one cannot bury the remedy."""
    text = repr(value)
    return text if len(text) <= 80 else f"{text[:77]}..."
