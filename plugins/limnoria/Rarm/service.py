"""Asks the service for verdicts, and leaves it alone for a while when it fails."""

import json
from http.client import HTTPException
from time import monotonic
from typing import Any
from urllib.request import ProxyHandler, Request, build_opener

from supybot import log

from .config import Rarm as settings

PAUSE_SECONDS = 30


class Service:
    def __init__(self) -> None:
        self._opener = build_opener(ProxyHandler({}))
        self._paused_until = 0.0

    def observe(self, message: dict[str, Any]) -> dict[str, Any] | None:
        if monotonic() < self._paused_until:
            return None
        headers = {"Content-Type": "application/json"}
        if token := settings.token():
            headers["Authorization"] = f"Bearer {token}"
        try:
            url = f"{settings.url().rstrip('/')}/v1/messages"
            request = Request(url, json.dumps(message).encode(), headers)
            with self._opener.open(request, timeout=settings.timeout()) as response:
                verdict: dict[str, Any] = json.load(response)
        except (OSError, HTTPException, ValueError) as error:
            if getattr(error, "code", None) not in (413, 422):  # those are this line's fault
                self._paused_until = monotonic() + PAUSE_SECONDS
            log.warning("Rarm: no verdict from the service: %s", error)
            return None
        return verdict
