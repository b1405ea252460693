"""nio returns a homeserver's errors. Here they are raised."""

from typing import Any

from aiohttp import ClientError
from nio import ErrorResponse

CONNECTION_ERRORS = OSError, ClientError  # RequestError is one too


class RequestError(ConnectionError):
    def __init__(self, response: ErrorResponse) -> None:
        self.code = response.status_code
        self.status: int = getattr(response.transport_response, "status", 0)
        self.wait_seconds = (response.retry_after_ms or 0) / 1000
        super().__init__(f"{response.message} ({self.code or self.status})")

    @property
    def is_final(self) -> bool:
        """Whether the same request would only fail again."""
        return self.status in (400, 403, 404, 413)


def checked(response: Any) -> Any:
    if isinstance(response, ErrorResponse):
        raise RequestError(response)
    return response
