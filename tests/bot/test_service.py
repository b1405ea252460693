"""`rarm-bot serve`, over a real socket."""

import json

import pytest

from support.hosts import Service, request
from support.running import rarm_bot

HELLO = {"channel": "#a", "speaker": "ann", "text": "hello"}


@pytest.fixture(scope="module")
def service():
    with Service("--max-channels", "2") as service:
        yield service


def observe(service, channel, speaker, text, **known):
    body = {"channel": channel, "speaker": speaker, "text": text, **known}
    status, text = request(f"{service.url}/v1/messages", body)
    assert status == 200, text
    return json.loads(text)


def test_an_unmarked_answer_and_what_the_platform_knows(service):
    first = observe(service, "#help", "ann", "my external drive is not mounting, any ideas?")
    observe(service, "#help", "bob", "ann: is it ext4 or ntfs?")
    answer = observe(service, "#help", "ann", "it is ext4 I think")
    assert (answer["addressee"], answer["basis"], answer["actionable"]) == ("bob", "inferred", True)
    assert observe(service, "#help", "cy", "me too", reply_to=first["line"])["addressee"] == "ann"
    pill = observe(service, "#help", "cy", "seen this?", mentions=["cy", "Dee", "Eve"], time=1e9)
    assert pill["addressees"] == ["Dee", "Eve"]
    assert (pill["addressee"], pill["time"]) == ("Dee", "2001-09-09T01:46:40Z")
    assert 'rarm_verdicts_total{basis="inferred"} 1.0' in request(f"{service.url}/metrics")[1]


def test_it_forgets_the_stalest_channel_and_on_request(service):
    lines = [observe(service, f"net/#{name}", "ann", "hi")["line"] for name in "xyxzxy"]
    assert lines == [1, 1, 2, 1, 3, 1]
    assert request(f"{service.url}/v1/channels/net/%23y", method="DELETE")[0] == 204
    assert observe(service, "net/#y", "ann", "hi")["line"] == 1


@pytest.mark.parametrize(
    ("body", "status", "named"),
    [
        ({"channel": "#a", "text": "hi"}, 422, "speaker"),
        (HELLO | {"speaker": ""}, 422, "speaker"),
        (HELLO | {"text": 3}, 422, "text"),
        (HELLO | {"text": "\ud800"}, 422, "text"),
        (HELLO | {"txet": "hi"}, 422, "txet"),
        (HELLO | {"time": "0001-01-01T00:00:00"}, 422, "time"),
        (HELLO | {"reply_to": 99}, 422, "no earlier line"),
        (HELLO | {"text": "x" * 20_000}, 422, "16000"),
        (HELLO | {"text": "x" * 200_000}, 413, "over the limit"),
        (b"{not json", 422, "json_invalid"),
        pytest.param(b"[" * 100_000, 400, "parsing the body", id="too deep to parse"),
        pytest.param(b'{"text": %b}' % (b"[" * 900 + b"]" * 900), 422, "text", id="deep"),
        (b"\xff\xfe\xfd", 400, "body"),
    ],
)
def test_bad_input(service, body, status, named):
    found, text = request(f"{service.url}/v1/messages", body)
    assert (found, named in text) == (status, True), text


def test_the_openapi_description(service):
    schemas = json.loads(request(f"{service.url}/openapi.json")[1])["components"]["schemas"]
    assert schemas["NewMessage"]["required"] == ["channel", "speaker", "text"]
    assert "actionable" in schemas["Verdict"]["properties"]


def test_without_a_token_it_is_for_this_machine_only(service):
    assert request(f"{service.url}/v1/messages", HELLO, Host="example.org")[0] == 403
    refused = rarm_bot("serve", "--host", "192.0.2.1")
    assert (refused.returncode, "needs a token" in refused.stderr) == (1, True)


def test_a_token_is_required_once_it_is_set():
    with Service(token="sesame") as service:
        url = f"{service.url}/v1/messages"
        tried = ({}, {"Authorization": "Bearer wrong"}, {"Authorization": "Bearer sesame"})
        assert [request(url, HELLO, **headers)[0] for headers in tried] == [401, 401, 200]
        assert request(f"{service.url}/health")[0] == 200
