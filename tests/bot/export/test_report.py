"""A moderator's tasks in the HTML report, in headless Chromium, on a desktop and on a phone."""

import re
from dataclasses import replace
from datetime import timedelta

import pytest
from playwright.sync_api import expect, sync_playwright

from rarm.bot.export.annotated import annotated_transcript
from rarm.bot.values import ME
from rarm.chat.logs import Log
from support.chat import START, chat, write_log
from support.records import answer_to, happened, heard
from support.report import (
    QUIET,
    line,
    on_screen,
    open_overview,
    reply,
    saved,
    serious_findings,
    shown,
    stored_report,
)
from support.servers import program

pytestmark = pytest.mark.server
ATTACK = '</script><script>document.title="run"</script><img src=x onerror=alert(1)><!--'
SCREENS = {
    "desktop": {"viewport": {"width": 1280, "height": 800}},
    "phone": {"viewport": {"width": 360, "height": 640}, "is_mobile": True, "has_touch": True},
}
PRINTER, CABLE = "why is my printer offline?", "check its cable"
WIKI = "does anyone know when the wiki will be back?"
SORRY = "dee: I don't know that one, sorry."
MARKED = ".line[aria-current]"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"), args=QUIET)


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    events = [
        heard(PRINTER, "ann"),
        heard(WIKI, "cy"),
        heard(CABLE, "bob"),
        heard("I adore horses", "ann"),
        question := heard("rarm: where is the moon?", "dee"),
        answer_to(question, SORRY),
        happened("rename", "ann", other="zed"),
        heard("that fixed it", "zed", person="ann"),
        happened("join", "ann", person="ann#2"),
        heard("good evening", "ann", person="ann#2"),
        heard(ATTACK, "<b>eve</b>"),
        happened("kick", "<b>eve</b>", other="bob", reason=ATTACK),
    ]
    for_bot = reply(None, ME, 5, addressee="rarm", actionable=True)
    verdicts = {
        3: reply(1, "ann", 1),
        4: {"basis": "noise"},
        5: for_bot | {"basis": "explicit", "reason": "unknown"},
        6: reply(5, "dee", 5, reason="own"),
        7: reply(3, "bob", 1),
        9: for_bot | {"conversation": 9, "reason": "observed", "answer": [f"\u202e{ATTACK}"]},
    }
    return stored_report(tmp_path_factory.mktemp("small"), events, verdicts)


@pytest.fixture(scope="module")
def long(tmp_path_factory):
    """Five days. The last line answers the first."""
    messages, parents = chat(20_000)
    events = [heard(m.text, m.speaker, time=m.time) for m in messages]
    events.append(heard("a needle (at last)", time=START + timedelta(days=5)))
    verdicts = {
        own: reply(parent, messages[parent - 1].speaker, own // 9 + 1)
        for own, parent in (parents | {20_001: 1}).items()
        if parent < own
    }
    return stored_report(tmp_path_factory.mktemp("long"), events, verdicts)


@pytest.fixture(params=SCREENS)
def page(request, browser, small):
    """It fails the test on a script error, or on a request for anything but the file."""
    page, problems = browser.new_page(**SCREENS[request.param]), []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("console", lambda message: problems.append(message.text))
    page.on("request", lambda r: r.url.endswith("report.html") or problems.append(r.url))
    page.goto(small)
    yield page
    page.close()
    assert problems == []


def reopen(page):
    """As a colleague who was sent the address."""
    address = page.evaluate("location.href")  # page.url may lag behind it
    page.goto("about:blank")
    page.goto(address)


def test_a_line_says_in_words_what_its_colour_says(page):
    expect(line(page, CABLE)).to_contain_text(
        f"c1bob → ann{CABLE}↳ answers ann: {PRINTER}inferred 90% · live"
    )
    expect(page.locator(".noise")).to_contain_text("noise 90%")
    open_overview(page)
    page.get_by_text("Legend").click()
    expect(page.get_by_text("The models chose the addressee.")).to_be_visible()


def test_users_text_is_not_run(page):
    assert shown(page)[-2:] == [ATTACK, f"<b>eve</b> was kicked by bob ({ATTACK})"]
    assert (page.title(), page.locator("img, b").count()) == ("#help on net", 0)
    page.locator("#search").fill(ATTACK)
    reopen(page)
    assert (len(shown(page)), page.locator("img, b").count()) == (2, 0)


def test_a_click_opens_a_question_that_is_guessed_to_be_unanswered(page):
    page.get_by_role("link", name="Unanswered", exact=True).click()
    expect(page.locator("#guess")).to_contain_text("is a guess", use_inner_text=True)
    page.locator(".text", has_text=WIKI).click()
    expect(page.locator(MARKED)).to_contain_text(WIKI)
    expect(page.locator("#banner")).to_be_hidden()


def test_web_addresses_are_links_and_nothing_else_is(page, tmp_path):
    wiki = "https://example.org/wiki/Tarn_(tool)?a=1&b=2"
    text = (
        f'see {wiki}. (or www.example.org/faq), javascript:alert(1) "http://example.org/x"onclick='
    )
    page.goto(stored_report(tmp_path, [heard(text)], {}) + "#q=wiki")
    assert shown(page) == [text]
    links = page.locator(".text a").evaluate_all("links => links.map(a => [a.href, a.target])")
    addresses = wiki, "https://www.example.org/faq", "http://example.org/x"
    assert links == [[address, "_blank"] for address in addresses]
    expect(page.locator(".text a mark")).to_have_text("wiki")


def test_addresses_and_searches_as_people_type_them(page, small):
    page.goto(f"{small}#conversation=c1")
    assert shown(page) == [PRINTER, CABLE, "that fixed it"]
    page.goto(f"{small}#")
    searches = {"“its cable”": [CABLE], "„cable its“": [], "“don\u2019t know": [SORRY]}
    for query, hits in searches.items():
        page.locator("#search").fill(query)
        assert shown(page) == hits


def test_a_crowd_with_long_names_fits_the_overview(page, tmp_path):
    names = [f"{'W' * 30}{number}" for number in range(12)]
    verdicts = {own: reply(own - 1, names[own - 2].lower(), 1) for own in range(2, 13)}
    page.goto(stored_report(tmp_path, [heard("hello", name) for name in names], verdicts))
    page.keyboard.press("n")
    expect(page.get_by_label("Find a person")).to_be_focused()
    page.locator("#people").get_by_role("button", name="7 more").click()
    expect(page.locator("#people li a")).to_have_count(12)
    graph = page.locator("#graph").bounding_box()
    labels = page.locator("#graph text").all()
    assert len({label.text_content() for label in labels}) == 12
    for box in (label.bounding_box() for label in labels):
        assert graph["x"] <= box["x"] <= graph["x"] + graph["width"] - box["width"]


def test_finding_who_still_waits_and_telling_a_colleague(page):
    page.get_by_role("link", name="Unanswered", exact=True).click()
    assert WIKI in shown(page) and PRINTER not in shown(page)
    open_overview(page)
    page.locator("#unanswered").get_by_text(WIKI).click()
    reopen(page)
    expect(page.locator(MARKED)).to_contain_text(f"{WIKI}unanswered")
    expect(page.locator(MARKED)).to_be_in_viewport()


def test_following_a_conversation_back_and_forward(page):
    everything = shown(page)
    line(page, PRINTER).get_by_role("link", name="c1").click()
    assert shown(page) == (conversation := [PRINTER, CABLE, "that fixed it"])
    line(page, "that fixed it").get_by_role("link", name="answers bob").click()
    expect(page.locator(f"{MARKED} .text")).to_have_text(CABLE)
    page.go_back()
    page.go_back()
    expect(page.locator(".line .text")).to_have_text(everything)
    page.go_forward()
    reopen(page)
    assert shown(page) == conversation


def test_finding_a_person_under_any_name(page):
    open_overview(page)
    page.get_by_label("Find a person").fill("ANN")
    expect(page.locator("#people li")).to_contain_text(["ann also zed", "ann (2)"])
    page.get_by_label("Find a person").fill("ze")
    page.locator("#people li a").click()
    reopen(page)
    said = [PRINTER, CABLE, "I adore horses", "ann is now known as zed", "that fixed it"]
    assert shown(page) == said
    page.locator("#search").fill("ann")
    page.locator("#named").get_by_text("ann (2)").click()
    assert shown(page) == ["ann joined", "good evening"]
    expect(page.locator(".line .speaker")).to_have_text("ann (2)")


def test_a_line_for_two_reaches_both(page, tracker, tmp_path):
    (log := tmp_path / "help.log").write_text(
        "[14:00] <ann> hello\n[14:01] <bob> hi\n[14:02] <mod> ann, bob: please stop\n"
    )
    transcript = annotated_transcript([Log(log)], tracker, live=False, bot=None, progress=False)
    page.goto(saved(transcript, tmp_path))
    expect(page.locator("#talk ol")).to_contain_text("mod → bob 1")
    expect(line(page, "please stop").locator(".people")).to_have_text("mod → ann, bob")
    line(page, "please stop").get_by_role("link", name="bob", exact=True).click()
    assert shown(page) == ["hi", "ann, bob: please stop"]


def test_a_pair_in_the_graph_shows_its_exchanges(page):
    open_overview(page)
    page.locator("#graph a", has_text="bob → ann").locator("polygon").click()
    expect(page.locator("#log")).to_be_visible()
    assert shown(page) == [CABLE, "that fixed it"]


def test_judging_a_trial(page):
    page.get_by_role("link", name="Trial").click()
    expect(page.locator(".trial blockquote")).to_have_text(ATTACK)
    expect(page.locator(".trial table")).to_contain_text("Threshold")
    for text in "where is the moon?", ATTACK:
        page.locator(".trial a", has_text=text).click()
        expect(page.locator(MARKED)).to_contain_text(text)
        page.go_back()


def test_an_address_from_another_report_says_so(page, small):
    for address in "line=999", "person=999", "conversation=__proto__":
        page.goto(f"{small}#{address}")
        expect(page.locator("#view")).to_contain_text("not in this report", ignore_case=True)
    page.get_by_role("link", name="Show everything").click()
    assert PRINTER in shown(page)


def test_by_keyboard_alone(page):
    page.keyboard.press("Control+f")
    page.keyboard.type("CABLE its\n")
    assert shown(page) == [CABLE]
    for key in "c", "r":
        page.keyboard.press(key)
    expect(page.locator(".line:focus .text")).to_have_text(PRINTER)
    assert len(shown(page)) == 3
    for key in "Enter", "j", "p":
        page.keyboard.press(key)
    assert shown(page) == [WIKI]
    page.keyboard.press("Escape")
    expect(page.locator(".line:focus .text")).to_have_text(WIKI)


def test_tab_passes_through_the_graph(page):
    open_overview(page)
    page.locator("#talk summary").focus()
    for _ in range(page.locator("#graph circle").count() + 1):
        page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("#view")).to_have_text("bob and ann")


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_each_view_is_accessible_and_fits(page, small, scheme):
    page.emulate_media(color_scheme=scheme)
    page.locator("#legend").evaluate("legend => legend.open = true")
    fits = "panes => panes.every(pane => pane.scrollWidth <= pane.clientWidth)"
    for address in "line=3", "q=ann", "view=trial", "overview=open":
        page.goto(f"{small}#{address}")
        assert serious_findings(page) == []
        assert page.locator("body, #log, aside").evaluate_all(fits)


def test_a_hit_opens_in_its_context_among_lines_that_are_not_all_drawn(page, long):
    page.goto(long)
    page.locator("#search").press_sequentially("(at needle")
    assert page.locator("mark").all_text_contents() == ["needle", "(at"]
    reopen(page)
    page.get_by_role("link", name="Show in context").click()
    expect(page.locator(MARKED)).to_be_in_viewport()
    expect(page.locator(f"{MARKED} .time")).to_have_text("2020-05-06 08:00")
    page.locator(f"{MARKED} .parent").click()
    expect(page.locator(f"{MARKED} .time")).to_have_text("2020-05-01 08:00")
    expect(page.locator(MARKED)).to_be_in_viewport()
    assert 1 < page.locator(".line").count() <= 400


@pytest.mark.parametrize("way_back", ["Back", "Show everything", "an empty search"])
def test_leaving_a_view_returns_to_the_same_place(page, long, way_back):
    page.goto(f"{long}#line=12000")
    page.locator("#log").evaluate("log => log.scrollBy(0, 1234)")
    before = on_screen(page)
    if way_back == "an empty search":
        page.locator("#search").fill("needle")
        page.locator("#search").fill("")
    else:
        page.locator(f'.line:has(.time[href="{before[1][0]}"]) .speaker').click()
        expect(page.locator("#view")).to_contain_text("user")
        page.go_back() if way_back == "Back" else page.get_by_text(way_back).click()
    expect(page.locator("#banner")).to_be_hidden()
    assert dict(on_screen(page)) == pytest.approx(dict(before), abs=2)


def test_a_reload_a_turn_of_the_phone_and_a_conversation_keep_the_line(page, long):
    page.goto(f"{long}#line=12000")
    page.locator("#log").evaluate("log => log.scrollBy(0, 1234)")
    before = on_screen(page)
    page.reload()
    assert dict(on_screen(page)) == pytest.approx(dict(before), abs=2)

    mine = page.locator(f'.line:has(.time[href="{before[1][0]}"])')
    mine.focus()
    size = page.viewport_size
    for turned in {"width": size["height"], "height": size["width"]}, size:
        page.set_viewport_size(turned)
        page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
        expect(mine).to_be_in_viewport()

    mine.locator(".conversation").click()
    expect(page.locator("#view")).to_contain_text("Conversation")
    expect(mine).to_have_attribute("aria-current", "location")
    expect(mine).to_be_in_viewport()


def test_printing_gives_every_line_of_the_view(page, long):
    page.goto(f"{long}#person=1")
    count = int(re.sub(r"\D", "", page.locator("#count").inner_text()))
    assert page.locator(".line").count() < count
    page.evaluate("onbeforeprint = () => { printed = document.querySelectorAll('.line').length }")
    sheets = page.pdf().count(b"/Type /Page\n")
    assert page.evaluate("printed") == count
    assert sheets > count / 40


def test_logs_without_dates_get_none_and_each_line_has_its_own_address(page, tracker, tmp_path):
    logs = [Log(write_log(tmp_path / f"{name}.log", chat(9, name)[0])) for name in "ab"]
    transcript = annotated_transcript(logs, tracker, live=False, bot=None, progress=False)
    sections = (replace(section, dated=False) for section in transcript.sections)
    page.goto(saved(replace(transcript, sections=sections), tmp_path) + "#line=2.3")
    expect(page.locator(".line").nth(11)).to_have_attribute("aria-current", "location")
    assert "1970" not in page.locator("#data").text_content()
    expect(page.get_by_role("link", name="Trial")).to_be_hidden()
