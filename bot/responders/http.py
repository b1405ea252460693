"""Posts JSON for a responder."""

import json
from typing import Any

from aiohttp import ClientError, ClientSession, ClientTimeout

from rarm.chat.errors import RarmError

MAX_RESPONSE_BYTES = 1 << 20
HINTS = {401: "check token_env", 403: "check token_env", 404: "check url and model"}


class Refused(RarmError):
    def __init__(self, status: int, body: bytes) -> None:
        hint = HINTS.get(status, "see the server's log")
        super().__init__(f"the server answered with status {status}: {hint}")
        self.body = body


async def post(url: str, token: str | None, body: object) -> Any:
    """Errors leave out the URL and the response, as either may hold a secret."""
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    data = b""
    try:
        async with (
            ClientSession(timeout=ClientTimeout()) as session,
            session.post(url, json=body, headers=headers, allow_redirects=False) as response,
        ):
            async for chunk in response.content.iter_any():
                if len(data := data + chunk) > MAX_RESPONSE_BYTES:
                    raise RarmError("the response is over a megabyte: check url")
        if response.status >= 300:
            raise Refused(response.status, data)
        return json.loads(data) if data.strip() else None
    except ClientError as error:
        raise RarmError(
            f"no response ({type(error).__name__}): check url, and that the server runs"
        ) from None
    except ValueError:
        raise RarmError("the response is not JSON: check url") from None
    except RecursionError:
        raise RarmError("the response is nested too deeply: check url") from None
