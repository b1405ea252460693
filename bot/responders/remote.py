"""Responders behind HTTP: an OpenAI-compatible chat endpoint, and a webhook."""

import json
import re
from dataclasses import asdict
from typing import Any

from aiohttp import ClientError, ClientSession, ClientTimeout

from rarm.model import RarmError

from ..config import ResponderConfig
from . import Answer, Question

MAX_RESPONSE_BYTES = 1 << 20
SKIP = "SKIP"
PROMPT = "You are a helpful bot in a chat channel."
RULES = f"Answer in at most two short sentences of plain text. If you do not know, say only {SKIP}."
THINKING = re.compile(r"<think>.*?(?:</think>|\Z)", re.DOTALL)
HINTS = {401: "check token_env", 403: "check token_env", 404: "check url and model"}


class OpenAiResponder:
    def __init__(self, config: ResponderConfig) -> None:
        self.config, self._token = config, config.secret("token")
        self.url = (
            f"{(config.url or '').rstrip('/').removesuffix('/chat/completions')}/chat/completions"
        )

    async def answer(self, question: Question) -> Answer | None:
        request = {
            "model": self.config.model,
            "messages": self._messages(question),
            "max_tokens": self.config.max_characters // 2,
            **self.config.options,
        }
        response = await _post(self.url, self._token, request)
        try:
            text = THINKING.sub("", response["choices"][0]["message"]["content"] or "").strip()
        except (LookupError, TypeError):
            raise RarmError("the response is no chat completion: check url") from None
        return Answer(text, generated=True) if text and not text.startswith(SKIP) else None

    def _messages(self, question: Question) -> list[dict[str, str]]:
        """Roles alternate from the user's on, as some chat templates insist."""
        messages = [{"role": "system", "content": f"{self.config.prompt or PROMPT} {RULES}"}]
        turns = [(turn.from_bot, turn.text) for turn in question.conversation]
        for from_bot, text in [*turns, (False, question.text)]:
            role = "assistant" if from_bot and len(messages) > 1 else "user"
            if messages[-1]["role"] == role:
                messages[-1]["content"] += f"\n{text}"
            else:
                messages.append({"role": role, "content": text})
        return messages


class WebhookResponder:
    def __init__(self, config: ResponderConfig) -> None:
        self.url, self._token = config.url or "", config.secret("token")

    async def answer(self, question: Question) -> Answer | None:
        match await _post(self.url, self._token, asdict(question)):
            case {"text": str(text), **rest}:
                return Answer(text, generated=bool(rest.get("generated")))
            case None | {"text": None}:
                return None
        raise RarmError('the response should be {"text": "..."}, or status 204 for no answer')


async def _post(url: str, token: str | None, body: object) -> Any:
    """Errors leave out the URL and the response, as either may hold a secret."""
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    data = b""
    try:
        async with (
            ClientSession(timeout=ClientTimeout()) as session,
            session.post(url, json=body, headers=headers, allow_redirects=False) as response,
        ):
            if response.status >= 300:
                hint = HINTS.get(response.status, "see the server's log")
                raise RarmError(f"the server answered with status {response.status}: {hint}")
            async for chunk in response.content.iter_any():
                if len(data := data + chunk) > MAX_RESPONSE_BYTES:
                    raise RarmError("the response is over a megabyte: check url")
        return json.loads(data) if data.strip() else None
    except ClientError as error:
        raise RarmError(
            f"no response ({type(error).__name__}): check url, and that the server runs"
        ) from None
    except ValueError:
        raise RarmError("the response is not JSON: check url") from None
