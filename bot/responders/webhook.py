"""A responder that posts each question to an address."""

from dataclasses import asdict

from rarm.chat.errors import RarmError

from ..config import ResponderConfig
from . import Answer, Question
from .http import post


class WebhookResponder:
    def __init__(self, config: ResponderConfig) -> None:
        self.url = config.url or ""
        self._token = config.secret("token")

    async def answer(self, question: Question) -> Answer | None:
        body = {key: x for key, x in asdict(question).items() if x or key != "passages"}
        match await post(self.url, self._token, body):
            case {"text": str(text), **rest}:
                return Answer(text, generated=bool(rest.get("generated")))
            case None | {"text": None}:
                return None
        raise RarmError('the response should be {"text": "..."}, or status 204 for no answer')
