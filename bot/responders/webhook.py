"""A responder that posts each question to an address."""

from dataclasses import asdict

from rarm.chat.errors import RarmError

from ..config import ResponderConfig
from . import Answer, Question
from .http import Endpoint


class WebhookResponder:
    def __init__(self, config: ResponderConfig) -> None:
        self._endpoint = Endpoint(config.url or "", config, answer_key="text")

    async def answer(self, question: Question) -> Answer | None:
        body = asdict(question)
        if not question.passages:
            del body["passages"]
        said = [question.text, *(turn.text for turn in question.conversation)]
        match await self._endpoint.post(body, private=said):
            case {"text": str(text), **rest}:
                return Answer(text, generated=bool(rest.get("generated")))
            case None | {"text": None}:
                return None
        raise RarmError('the response should be {"text": "..."}, or status 204 for no answer')
