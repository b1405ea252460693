"""Reasoning models' ways, from a scripted endpoint, as no small real model has them."""

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from rarm.bot.config import ResponderConfig
from rarm.bot.responders import Passage, Question
from rarm.bot.responders.language_model import OpenAiResponder

THOUGHT = "Let me see, the user wants"


def refuses_max_tokens(request):
    return None if "max_tokens" in request else ("Yes.", "stop")


def empty_when_cut_off(request):
    return ("Yes.", "stop") if request["max_tokens"] > 1000 else (None, "length")


def lone_end_of_thinking(request):
    whole = f"{THOUGHT} a yes.\n</think>\n\nYes.", "stop"
    return whole if request["max_tokens"] > 1000 else (THOUGHT, "length")


def never_done(_):
    return f"<think>{THOUGHT}", "length"


async def answers(model, count=2, **question):
    requests = []

    async def complete(request):
        requests.append(body := await request.json())
        if not (result := model(body)):
            return web.json_response({"error": "Use 'max_completion_tokens' instead."}, status=400)
        choice = {"message": {"content": result[0]}, "finish_reason": result[1]}
        return web.json_response({"choices": [choice]})

    (app := web.Application()).router.add_post("/chat/completions", complete)
    async with TestServer(app) as server:
        config = ResponderConfig(kind="openai", url=str(server.make_url("")), model="m")
        responder = OpenAiResponder(config)
        asked = Question(network="n", channel=None, speaker="ann", text="Is it?", **question)
        return [await responder.answer(asked) for _ in range(count)], requests


@pytest.mark.parametrize("model", [refuses_max_tokens, empty_when_cut_off, lone_end_of_thinking])
async def test_it_finds_out_once_what_a_model_needs(model):
    given, requests = await answers(model)
    assert ([answer.text for answer in given], len(requests)) == (["Yes.", "Yes."], 3)


async def test_thinking_is_never_the_answer():
    assert (await answers(never_done))[0] == [None, None]


async def test_it_is_given_the_passages_and_its_answer_names_one():
    passages = [Passage("It is not.", "a.md", "https://a"), Passage("It is.", "b.md", "https://b")]
    [answer], [request] = await answers(lambda _: ("It is [2].", "stop"), 1, passages=passages)
    assert (answer.text, answer.passage) == ("It is.", passages[1])
    assert "alone" in request["messages"][0]["content"]
    assert "[2] b.md: It is." in request["messages"][0]["content"]
