"""The HTML report, in headless Chromium."""

from contextlib import closing
from dataclasses import replace

import pytest
from playwright.sync_api import expect, sync_playwright

from rarm.bot.config import StoreConfig
from rarm.bot.export.formats import write
from rarm.bot.policy.gate import Decision
from rarm.bot.policy.reasons import Reason
from rarm.bot.store import Record, Store
from support.chat import chat
from support.records import add, answer_to, for_room, happened, heard, transcript_of
from support.servers import program

pytestmark = pytest.mark.server
ATTACK = '</script><script>document.title="run"</script><img src=x onerror=alert(1)><!--'
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"), args=QUIET)


def make_report(folder, events, verdicts):
    """`verdicts` gives what sets each line's judgement and reason apart."""
    with closing(Store(StoreConfig(url=f"sqlite:///{folder}/rarm.db"))) as store:
        add(store, *events)
        records = []
        for post in store.undecided(["net"], len(events)):
            own = dict(verdicts(post.id))
            decision = Decision(Reason[own.pop("reason", "for_room")])
            records.append(Record(post, replace(for_room(post), **own), decision))
        store.save(records)
        with (folder / "report.html").open("w", encoding="utf-8") as file:
            write(transcript_of(store), "html", file)
    return (folder / "report.html").as_uri()


def reply(line, person, conversation, **columns):
    called = {"addressee": person, "addressee_person": person, "basis": "inferred"}
    return {**called, "reply_to": line, "conversation": conversation, **columns}


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    events = [
        heard("why is my printer offline?", "ann"),
        heard("is the wiki down?", "cy"),
        heard("check its cable", "bob"),
        heard("I adore horses", "ann"),
        question := heard("rarm: where is the moon?", "dee"),
        answer_to(question, "dee: I don't know that one, sorry."),
        heard(ATTACK, "<b>eve</b>"),
        happened("kick", "<b>eve</b>", other="ann", reason=ATTACK),
    ]
    verdicts = {
        3: reply(1, "ann", 1),
        4: {"basis": "noise"},
        5: reply(None, "*", 5, addressee="rarm", reason="unknown"),
        6: reply(5, "dee", 5, reason="own"),
    }
    return make_report(
        tmp_path_factory.mktemp("small"), events, lambda line: verdicts.get(line, {})
    )


@pytest.fixture
def page(browser, small):
    """It fails the test on a script error, or on a request for anything but the file."""
    page, problems = browser.new_page(viewport={"width": 1280, "height": 800}), []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("console", lambda message: problems.append(message.text))
    page.on("request", lambda r: r.url.endswith("report.html") or problems.append(r.url))
    page.goto(small)
    yield page
    page.close()
    assert problems == []


def shown(page):
    return page.locator(".line .text").all_text_contents()


def test_a_line_says_in_words_what_its_colour_says(page):
    expect(page.locator(".line").nth(2)).to_contain_text(
        "c1bob → anncheck its cableinferred 90% · live"
    )
    expect(page.locator(".noise")).to_contain_text("noise 90%")
    expect(page.locator(".noise")).not_to_have_css("opacity", "1")


def test_users_text_is_not_run(page):
    assert shown(page)[-2:] == [ATTACK, f"<b>eve</b> was kicked by ann ({ATTACK})"]
    assert (page.title(), page.locator("img, b").count()) == ("#help on net", 0)


def test_the_lists_of_questions(page):
    expect(page.locator("#unanswered li")).to_contain_text(
        ["is the wiki down?", "where is the moon?"]
    )
    expect(page.locator("#unanswered li")).to_have_count(2)
    expect(page.locator("#missed li")).to_have_count(1)
    page.locator("#missed li button").click()
    expect(page.locator(".line:focus")).to_contain_text("I knew no answer")


def test_clicks_isolate_a_conversation_or_a_person(page):
    page.locator(".line .conversation").first.click()
    assert shown(page) == ["why is my printer offline?", "check its cable"]
    page.locator("#clear").click()
    page.locator("#graph").get_by_role("button", name="ann").locator("circle").click()
    assert shown(page)[:3] == ["why is my printer offline?", "check its cable", "I adore horses"]


def test_by_keyboard_alone(page):
    page.keyboard.type("/CABLE\n")
    assert shown(page) == ["check its cable"]
    page.keyboard.press("c")
    assert len(shown(page)) == 2
    for key in "Escape", "k", "p":
        page.keyboard.press(key)
    assert shown(page) == ["is the wiki down?"]


def test_on_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 640})
    page.reload()
    expect(page.locator(".line").first).to_be_in_viewport()
    assert page.evaluate(
        "[document.body, document.querySelector('main')].every(e => e.scrollWidth <= 360)"
    )


def test_twenty_thousand_lines_are_searched_but_not_all_drawn(page, tmp_path):
    messages, parents = chat(20_000)
    events = [heard(m.text, m.speaker, time=m.time) for m in messages] + [heard("the needle")]

    def verdict(line):
        parent = parents.get(line, line)
        return reply(parent, messages[parent - 1].speaker, line // 9 + 1) if parent < line else {}

    page.goto(make_report(tmp_path, events, verdict))
    assert page.locator(".line").count() <= 300
    page.locator("#search").fill("needle")
    assert shown(page) == ["the needle"]
    for key in "Enter", "Escape":
        page.keyboard.press(key)
    expect(page.locator(".line:focus")).to_be_in_viewport()
    expect(page.locator(".line:focus")).to_contain_text("the needle")
    assert page.locator(".line").count() <= 700
