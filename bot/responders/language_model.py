"""A responder behind an OpenAI-compatible chat endpoint."""

import re
from dataclasses import dataclass
from typing import Any

from rarm.chat.errors import RarmError

from ..config import ResponderConfig
from . import Answer, Question
from .http import Refused, post

SKIP = "SKIP"
PROMPT = "You are a helpful bot in a chat channel."
RULES = f"Answer in at most two short sentences of plain text. If you do not know, say only {SKIP}."
FROM_DOCS = (
    "Answer from the passages below alone, and end with the number of the one that you used, like "
    f"[1]. If they do not hold the answer, say only {SKIP}."
)
CITATION = re.compile(r" ?\[(\d)\](?=\W{0,2}$)")
LIMITS = "max_tokens", "max_completion_tokens"
THINKING_TOKENS = 4096


@dataclass(frozen=True)
class Completion:
    text: str
    cut_off: bool
    thought: bool

    @staticmethod
    def of(response: Any) -> "Completion":
        try:
            choice = response["choices"][0]
            message = choice["message"]
            content = message.get("content") or ""
            # Where the chat template opens the thinking, only its end is marked.
            text = content.rpartition("</think>")[2].partition("<think>")[0]
            apart = message.get("reasoning_content") or message.get("reasoning")
        except (AttributeError, LookupError, TypeError):
            raise RarmError("the response is no chat completion: check url") from None
        cut_off = choice.get("finish_reason") == "length"
        return Completion(
            text.strip(), cut_off, bool(apart or text != content or (cut_off and not text))
        )


class OpenAiResponder:
    def __init__(self, config: ResponderConfig) -> None:
        self.config = config
        self._token = config.secret("token")
        base = (config.url or "").rstrip("/").removesuffix("/chat/completions")
        self.url = f"{base}/chat/completions"
        self._options = {key: x for key, x in config.options.items() if key not in LIMITS}
        self._limit_name = next((key for key in LIMITS if key in config.options), LIMITS[0])
        self._own_limit = config.options.get(self._limit_name)
        self._thinks: bool | None = None  # not yet known

    async def answer(self, question: Question) -> Answer | None:
        text = await self.complete(self._messages(question))
        if not text or text.startswith(SKIP):
            return None
        if not question.passages:
            return Answer(text, generated=True)
        cited = CITATION.search(text)
        passages = dict(enumerate(question.passages, 1))
        passage = passages.get(int(cited[1]) if cited else 1, question.passages[0])
        return Answer(CITATION.sub("", text), generated=True, passage=passage)

    async def complete(self, messages: list[dict[str, str]]) -> str:
        """Thinking that is cut off can look like an answer, so the first such is asked again."""
        limit = THINKING_TOKENS if self._thinks else self.config.max_characters // 2
        completion = await self._request(messages, self._own_limit or limit)
        may_think = completion.thought or self._thinks is None
        if completion.cut_off and may_think and not (self._thinks or self._own_limit):
            first = completion
            completion = await self._request(messages, THINKING_TOKENS)
            self._thinks = first.thought or completion.thought
        if completion.cut_off and not completion.thought and len(completion.text) > THINKING_TOKENS:
            self._thinks = True
            raise RarmError("the model never came to an answer: raise max_tokens under options")
        self._thinks = completion.thought or self._thinks
        return completion.text

    async def _request(self, messages: list[dict[str, str]], tokens: int) -> Completion:
        name = self._limit_name
        request = {"model": self.config.model, "messages": messages, name: tokens, **self._options}
        try:
            return Completion.of(await post(self.url, self._token, request))
        except Refused as refusal:
            if name == LIMITS[1] or not any(limit.encode() in refusal.body for limit in LIMITS):
                raise
        self._limit_name = LIMITS[1]
        return await self._request(messages, tokens)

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
