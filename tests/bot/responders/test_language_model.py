"""Reasoning models' ways, from a scripted endpoint, as no small real model has them."""

import asyncio
from contextlib import asynccontextmanager

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from rarm.bot.config import Config, ResponderConfig
from rarm.bot.operations.check import _ask
from rarm.bot.responders import Passage, Question
from rarm.bot.responders.kinds import build_responders
from rarm.model import RarmError

THOUGHT = "Let me see, the user wants"
WHOLE = "Yes, it is."


def completion(content, finish_reason="stop"):
    choice = {"message": {"content": content}, "finish_reason": finish_reason}
    return web.json_response({"choices": [choice]})


def refusal(message, status=400, **headers):
    return web.json_response({"error": {"message": message}}, status=status, headers=headers)


def limit_of(request):
    return request.get("max_tokens") or request.get("max_completion_tokens")


def gemini(request):
    """It thinks unseen, for 5,000 tokens."""
    too_few = limit_of(request) and limit_of(request) < 5000
    return completion("Yes, it", "length") if too_few else completion(WHOLE)


def gpt_5(request):
    if "max_tokens" in request:
        return refusal("'max_tokens' is not supported. Use 'max_completion_tokens' instead.")
    if limit_of(request) and limit_of(request) < 5000:
        return refusal("Could not finish the message because max_tokens was reached.")
    return completion(WHOLE)


def vllm(request):
    """Its small context ends the answer."""
    if limit_of(request) and limit_of(request) > 100:
        return refusal("'max_tokens' or 'max_completion_tokens' is too large")
    return completion(f"{WHOLE} And what is", "length")


def lone_end_of_thinking(_):
    return completion(f"{THOUGHT} a yes.\n</think>\n\n{WHOLE}")


def mistral(_):
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": THOUGHT}]}
    return completion([thinking, {"type": "text", "text": WHOLE}])


def cut_inside_a_path(_):
    return completion(f"{WHOLE} Now run rm -r .", "length")


@asynccontextmanager
async def serving(model, **keys):
    """Yields the responder's table, and the requests so far."""
    requests = []

    async def complete(request):
        requests.append(await request.json())
        response = model(requests[-1])
        return await response if asyncio.iscoroutine(response) else response

    app = web.Application()
    app.router.add_post("/chat/completions", complete)
    async with TestServer(app) as server:
        url = str(server.make_url(""))
        yield ResponderConfig(kind="openai", url=url, model="m", **keys), requests


def asker(config, passages=()):
    responder = build_responders({"llm": config})["llm"]
    question = Question(
        network="n", channel=None, speaker="ann", text="Is it true?", passages=passages
    )
    return lambda: responder.answer(question)


@pytest.mark.parametrize(
    "model", [gemini, gpt_5, vllm, lone_end_of_thinking, mistral, cut_inside_a_path]
)
async def test_one_request_gives_a_whole_answer(model):
    async with serving(model) as (config, requests):
        assert (await asker(config)()).text == f"[AI] {WHOLE}"
    assert len(requests) == 1


async def test_the_operators_limit_goes_by_the_name_that_the_server_knows():
    async with serving(gpt_5, options={"max_tokens": 6000}) as (config, requests):
        ask = asker(config)
        assert await ask() == await ask()
    assert [request.get("max_completion_tokens") for request in requests] == [None, 6000, 6000]


@pytest.mark.parametrize("text", [None, "Yes, it", f"<think>{THOUGHT}.", f"{THOUGHT}. " * 200])
async def test_neither_a_fragment_nor_thinking_is_an_answer(text):
    async with serving(lambda _: completion(text, "length")) as (config, _):
        with pytest.raises(RarmError, match="raise max_tokens"):
            await asker(config)()


async def test_what_a_content_filter_stopped_is_no_answer():
    async with serving(lambda _: completion("Yes, it", "content_filter")) as (config, _):
        with pytest.raises(RarmError, match="content filter"):
            await asker(config)()


async def test_an_error_with_status_200_has_the_servers_words():
    async with serving(lambda _: refusal("No credit for Is it true?", 200)) as (config, _):
        with pytest.raises(RarmError, match=r'200 \("No credit for …"\)'):
            await asker(config)()


@pytest.mark.parametrize("retry_after", ["0.01", "Wed, 21 Oct 2015 07:28:00 GMT"])
async def test_it_waits_once_for_a_busy_server(retry_after):
    def busy():
        return refusal("Slow down", 429, **{"Retry-After": retry_after})

    responses = [busy(), completion(WHOLE), busy(), busy()]
    async with serving(lambda _: responses.pop(0)) as (config, _):
        ask = asker(config)
        assert WHOLE in (await ask()).text
        with pytest.raises(RarmError, match=r"429.*Slow down"):
            await ask()


async def test_it_does_not_begin_a_wait_that_outlasts_the_timeout():
    busy = refusal("Slow down", 429, **{"Retry-After": "60"})
    async with serving(lambda _: busy) as (config, requests):
        with pytest.raises(RarmError, match="Slow down"):
            await asker(config)()
    assert len(requests) == 1


@pytest.mark.parametrize(
    "body",
    [
        '{"error": {"message": "%s"}}',
        '[{"error": {"code": 400, "message": "%s"}}]',
        '{"error": "%s"}',
        '{"object": "error", "message": "%s"}',
        '{"detail": [{"msg": "%s"}]}',
        "%s\r\n\x1b",
    ],
)
async def test_an_error_has_the_servers_words_but_no_secret(body, monkeypatch):
    monkeypatch.setenv("TOKEN", "sesame")
    response = web.Response(status=400, text=body % "No temperature for sesame in Is it true?")
    async with serving(lambda _: response, token_env="TOKEN") as (config, _):
        with pytest.raises(RarmError, match=r'400 \("No temperature for … in … ?"\)$'):
            await asker(config)()


class Ollama:
    """The load stops when its request does."""

    def __init__(self):
        self.loaded = asyncio.Event()

    async def __call__(self, _):
        if not self.loaded.is_set():
            await asyncio.sleep(0.8)
            self.loaded.set()
        return completion(WHOLE)


async def test_a_load_outlasts_the_question_that_began_it():
    ollama = Ollama()
    async with serving(ollama, timeout_seconds=0.5) as (config, _):
        ask = asker(config)
        with pytest.raises(RarmError, match="no answer in"):
            await ask()
        await asyncio.wait_for(ollama.loaded.wait(), 10)
        assert WHOLE in (await ask()).text


async def test_check_waits_for_a_load_and_times_the_next_answer():
    async with serving(Ollama(), timeout_seconds=0.5) as (config, requests):
        await asyncio.to_thread(_ask, "llm", Config.model_construct(responders={"llm": config}))
    assert len(requests) == 2


async def test_it_is_given_the_passages_and_its_answer_names_one():
    passages = [Passage("It is not.", "a.md", "https://a"), Passage("It is.", "b.md", "https://b")]
    async with serving(lambda _: completion("It is [2].")) as (config, requests):
        answer = await asker(config, passages)()
    assert (answer.text, answer.passage) == ("[AI] It is.", passages[1])
    assert "alone" in requests[0]["messages"][0]["content"]
    assert "[2] b.md: It is." in requests[0]["messages"][0]["content"]
