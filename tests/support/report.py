"""Reports to open in a browser, and ways to look at them."""

from contextlib import closing
from dataclasses import replace

from axe_playwright_python.sync_playwright import Axe

from rarm.bot.config import StoreConfig
from rarm.bot.export.formats import write
from rarm.bot.policy.gate import Decision
from rarm.bot.policy.reasons import Reason
from rarm.bot.store import Record, Store
from support.records import add, for_room, transcript_of

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


def saved(transcript, folder):
    with (folder / "report.html").open("w", encoding="utf-8") as file:
        write(transcript, "html", file)
    return (folder / "report.html").as_uri()


def stored_report(folder, events, verdicts):
    """`verdicts` gives what sets each line's verdict and decision apart."""
    with closing(Store(StoreConfig(url=f"sqlite:///{folder}/rarm.db"))) as store:
        add(store, *events)
        records = []
        for post in store.undecided(["net"], len(events)):
            own = dict(verdicts.get(post.id, {}))
            decision = Decision(Reason[own.pop("reason", "for_room")], own.pop("answer", []))
            records.append(Record(post, replace(for_room(post), **own), decision))
        store.save(records)
        return saved(transcript_of(store), folder)


def reply(line, person, conversation, **columns):
    called = {"addressee": person, "addressee_person": person, "basis": "inferred"}
    return {**called, "reply_to": line, "conversation": conversation, **columns}


def shown(page):
    return page.locator(".line .text").all_text_contents()


def line(page, text):
    return page.locator(".line").filter(has=page.locator(".text", has_text=text))


def on_screen(page):
    """The address of each line that can be seen, and how far down it is."""
    return page.evaluate(
        """[...document.querySelectorAll(".line")]
        .map((line) => [line.firstChild.hash, line.getBoundingClientRect().top])
        .filter(([, top]) => top > 150 && top < innerHeight - 50)"""
    )


def open_overview(page):
    """Only a phone hides it."""
    if not page.locator("aside").is_visible():
        page.get_by_role("link", name="Overview").click()


def serious_findings(page):
    violations = Axe().run(page).response["violations"]
    serious = (v for v in violations if v["impact"] in ("serious", "critical"))
    return [(v["id"], node["html"], node["failureSummary"]) for v in serious for node in v["nodes"]]
