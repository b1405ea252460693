"""A responder behind an OpenAI-compatible chat endpoint.

It sets no token limit. Servers differ in whether thinking counts against one, in its name, and in
what they do when it is too small or too large. The timeout and `max_characters` bound an answer.
"""

import re
from dataclasses import dataclass
from typing import Any

from rarm.chat.errors import RarmError

from ..config import ResponderConfig
from . import Answer, Question
from .http import Endpoint, Refused

SKIP = "SKIP"
PROMPT = "You are a helpful bot in a chat channel."
RULES = f"Answer in at most two short sentences of plain text. If you do not know, say only {SKIP}."
FROM_DOCS = (
    "Answer from the passages below alone, and end with the number of the one that you used, like "
    f"[1]. If they do not hold the answer, say only {SKIP}."
)
CITATION = re.compile(r" ?\[(\d)\](?=\W{0,2}$)")
# A full stop right at the cut may be part of a path, an address or a version.
WHOLE_SENTENCES = re.compile(r".*(?:[.!?](?=\s)|[。！？])", re.DOTALL)  # noqa: RUF001
ENDLESS_CHARACTERS = 4096  # a longer text that is cut off is taken for unmarked thinking
LOAD_SECONDS = 300  # Ollama gives up loading a model as soon as its client hangs up


@dataclass(frozen=True)
class Completion:
    text: str
    cut_off: bool

    @staticmethod
    def of(response: Any) -> "Completion":
        try:
            choice = response["choices"][0]
            message = choice["message"]
            content = message.get("content") or ""
            if isinstance(content, list):  # Mistral's reasoning models answer in parts
                content = "".join(part["text"] for part in content if part["type"] == "text")
            # Where the chat template opens the thinking, only its end is marked.
            text = content.rpartition("</think>")[2].partition("<think>")[0]
            thinking = message.get("reasoning_content") or message.get("reasoning")
        except (AttributeError, LookupError, TypeError):
            raise RarmError("the response is no chat completion: check url") from None
        if choice.get("finish_reason") == "content_filter":
            raise RarmError("the server's content filter stopped the answer")
        cut_off = choice.get("finish_reason") == "length"
        may_be_thinking = text == content and not thinking and len(text) > ENDLESS_CHARACTERS
        if cut_off and (may_be_thinking or not text.strip()):
            raise RarmError("the model never came to an answer: raise max_tokens under options")
        return Completion(text.strip(), cut_off)


class OpenAiResponder:
    def __init__(self, config: ResponderConfig) -> None:
        self.config = config
        base = (config.url or "").rstrip("/").removesuffix("/chat/completions")
        url = f"{base}/chat/completions"
        self._endpoint = Endpoint(url, config, answer_key="choices", linger=LOAD_SECONDS)
        self._options = dict(config.options)

    async def answer(self, question: Question) -> Answer | None:
        completion = await self._request(self._messages(question))
        text = completion.text
        if not text or text.startswith(SKIP):
            return None
        if completion.cut_off and len(text) <= self.config.max_characters:
            text = _whole_sentences(text)
        if not question.passages:
            return Answer(text, generated=True)
        cited = CITATION.search(text)
        passages = dict(enumerate(question.passages, 1))
        passage = passages.get(int(cited[1]) if cited else 1, question.passages[0])
        return Answer(CITATION.sub("", text), generated=True, passage=passage)

    async def complete(self, messages: list[dict[str, str]]) -> str:
        completion = await self._request(messages)
        return completion.text

    async def _request(self, messages: list[dict[str, str]]) -> Completion:
        request = {"model": self.config.model, "messages": messages, **self._options}
        said = [line for message in messages for line in message["content"].splitlines()]
        try:
            return Completion.of(await self._endpoint.post(request, private=said))
        except Refused as refusal:
            if "max_tokens" not in request or "max_completion_tokens" not in refusal.reason:
                raise
        # OpenAI's reasoning models know the operator's limit only by its newer name.
        self._options.pop("max_tokens", None)
        self._options["max_completion_tokens"] = request["max_tokens"]
        return await self._request(messages)

    def _messages(self, question: Question) -> list[dict[str, str]]:
        """Roles alternate from the user's on, as some chat templates insist."""
        system = f"{self.config.prompt or PROMPT} {RULES}"
        if question.passages:
            numbered = (f"[{n}] {p.source}: {p.text}" for n, p in enumerate(question.passages, 1))
            system = "\n\n".join([f"{system} {FROM_DOCS}", *numbered])
        messages = [{"role": "system", "content": system}]
        turns = [(turn.from_bot, turn.text) for turn in question.conversation]
        for from_bot, text in [*turns, (False, question.text)]:
            role = "assistant" if from_bot and len(messages) > 1 else "user"
            if messages[-1]["role"] == role:
                messages[-1]["content"] += f"\n{text}"
            else:
                messages.append({"role": role, "content": text})
        return messages


def _whole_sentences(text: str) -> str:
    if not (whole := WHOLE_SENTENCES.match(text)):
        raise RarmError("the answer was cut off: raise max_tokens under options")
    return whole[0]
