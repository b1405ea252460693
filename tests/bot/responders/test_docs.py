"""A folder of docs as a source of answers."""

import gzip
import os
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rarm.bot.responders.knowledge.docs import index_pages
from rarm.bot.responders.knowledge.markup import RENDERERS, read_page
from rarm.bot.responders.knowledge.pages import read_pages
from rarm.bot.responders.knowledge.passages import LONGEST, passages
from rarm.bot.responders.knowledge.sites.folder import page_files
from rarm.model import RarmError
from support.manual import PAGES, write_manual


class Counting:
    def __init__(self, tracker):
        self.tracker, self.texts = tracker, []

    def __call__(self, texts):
        self.texts += texts
        return self.tracker.embed(texts)


def texts(pages):
    return {
        page.path: [(p.headings[-1], p.anchor, p.text) for p in page.passages] for page in pages
    }


def test_each_kind_of_page_becomes_plain_passages(tmp_path, tracker):
    found = texts(read_pages(write_manual(tmp_path / "docs"), tracker.embed))
    assert found["install.md"][1] == (
        "On Windows",
        "on-windows",
        "Install Lumen on Windows by running setup.exe from the download page (https://example.org).",
    )
    [(heading, anchor, text)] = found["guide/raw files.rst"]
    assert (heading, anchor) == ("Supported cameras", "supported-cameras")
    assert text.endswith(
        "See profiles too. --no-lens: Turns off the correction of lens distortion."
    )
    assert [p[0] for p in found["TROUBLE.TXT"]] == ["The window stays black", "Library problems"]


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-8", "\r")]
)
def test_however_the_pages_were_saved(tmp_path, tracker, encoding, newline):
    clean = texts(read_pages(folder := write_manual(tmp_path / "docs"), tracker.embed))
    for name, text in PAGES.items():
        (folder / name).write_text(text, encoding, newline=newline)
    assert texts(read_pages(folder, tracker.embed)) == clean


def test_only_a_changed_page_is_encoded_again_and_a_damaged_cache_is_made_anew(tmp_path, tracker):
    first = read_pages(folder := write_manual(tmp_path / "docs"), tracker.embed)
    (folder / "install.md").write_text("# New\n\nJust this.")
    again = read_pages(folder, embed := Counting(tracker))
    assert embed.texts[1:] == ["install / New", "install / New: Just this."]
    assert (again[0].vectors == first[0].vectors).all()
    cached = [path for path in Path(os.environ["XDG_CACHE_HOME"]).rglob("*") if path.is_file()]
    assert len(cached) == len(PAGES)
    cached[0].write_bytes(b"damaged")
    assert texts(read_pages(folder, tracker.embed)) == texts(again)


def test_code_rows_tabs_and_repeated_headings():
    page = """# Setup
## Linux
Add `backup ~`.

=== "Brew"

    ```
    # first
    brew install it
    ```

| name | use |
|---|---|
| A | one |
| B | two |
# Removal {#remove}
Stop it.
## Linux
Purge it.
"""
    assert [(p.topic, p.anchor, p.text) for p in passages("a", read_page(page, ".md"))] == [
        (
            "Setup / Linux",
            "linux",
            "Add `backup ~`. Brew:\n```\n# first\nbrew install it\n```\n"
            "name: A; use: one · name: B; use: two",
        ),
        ("a / Removal", "remove", "Stop it."),
        ("Removal / Linux", "", "Purge it."),
    ]


def test_a_passage_goes_on_with_the_rest_of_its_own_section(tmp_path, tracker):
    steps = [f"Step {number} takes{' very' * 60} long." for number in range(3)]
    (tmp_path / "a.md").write_text("# Notes\n" + "\n\n".join(steps) + "\n# Notes\nOthers.")
    index = index_pages(read_pages(tmp_path, tracker.embed))
    assert [list(passage.rest) for passage in index.documents] == [steps[1:], steps[2:], [], []]


def test_in_plain_text_a_short_answer_is_no_heading():
    page = "Notes\n\nText.\n\nDONATING\n\nDonate at the desk\n\nCONTACT\n\nWrite to us"
    found = [(p.headings[-1], p.text) for p in passages("a", read_page(page, ".txt"))]
    assert found[1:] == [("DONATING", "Donate at the desk"), ("CONTACT", "Write to us")]


def test_a_page_cannot_pull_in_another_file(tmp_path):
    (secret := tmp_path / "secret").write_text("hunter2")
    page = f"Text.\n\n.. include:: {secret}\n\n.. raw:: html\n   :file: {secret}\n"
    assert [passage.text for passage in passages("a", read_page(page, ".rst"))] == ["Text."]


def test_links_lead_only_to_pages_of_the_folder(tmp_path, tracker, caplog):
    folder = write_manual(tmp_path / "docs")
    (tmp_path / "docs-private").mkdir()
    for secret in "docs-private/keys.md", "docs/.draft.md", "docs/bot.toml":
        (tmp_path / secret).write_text("The password is hunter2.")
    links = {
        "notes.md": "../docs-private/keys.md",
        "chained.md": "notes.md",
        "draft.md": ".draft.md",
        "config.md": "bot.toml",
        "more": "../docs-private",
        "through.md": "more/keys.md",
        "loop.md": "loop.md",
        "guide/up": "..",
        "index.md": "install.md",
    }
    for name, target in links.items():
        (folder / name).symlink_to(target)
    (tmp_path / "current").symlink_to(folder)
    pages = read_pages(tmp_path / "current", tracker.embed)
    assert {page.path for page in pages} == {*PAGES, "index.md"}
    assert "notes.md: it links to a file" in caplog.text
    assert "more: it links to a folder" in caplog.text


def test_a_kubernetes_volume_is_read_once_and_without_hidden_files(tmp_path):
    for name in "k.md", "sub/s.md", "sub/.draft.md", ".git/notes.md", ".env":
        path = tmp_path / "..2026_01_01" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("Text.")
    links = {
        "..data": "..2026_01_01",
        "k.md": "..data/k.md",
        "sub": "..data/sub",
        "sub/loop": ".",
        "env.md": "..data/.env",
        "git": "..data/.git",
        "notes.md": "git/notes.md",
    }
    for name, target in links.items():
        (tmp_path / name).symlink_to(target)
    assert list(page_files(tmp_path)) == [tmp_path / "k.md", tmp_path / "sub/s.md"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("long.md", b"word " * 200_001),
        ("packed.md", gzip.compress(b"word " * 400_000)),
        ("cut.md", gzip.compress(b"word " * 100)[:-12]),
        ("repeats.rst", b".. |a| replace:: " + b"word " * 1000 + b"\n\n" + b"|a|\n" * 300),
    ],
    ids=["plain", "gzip", "damaged gzip", "substitutions"],
)
def test_no_page_gets_past_the_size_limit(tmp_path, tracker, caplog, name, content):
    folder = write_manual(tmp_path / "docs")
    (folder / name).write_bytes(content)
    pages = read_pages(folder, tracker.embed)
    assert {page.path for page in pages if page.passages} == set(PAGES)
    assert f"Left out {folder / name}" in caplog.text


def test_substitutions_do_not_nest():
    definitions = [f".. |s{n}| replace:: |s{n + 1}| |s{n + 1}|" for n in range(40)]
    page = "\n".join([*definitions, ".. |App| replace:: Lumen", "", "|app| has |s0|."])
    [passage] = passages("a", read_page(page, ".rst"))
    assert passage.text == "Lumen has s1 s1."


def test_a_folder_without_pages_is_refused(tmp_path, tracker):
    (tmp_path / ".git").mkdir()
    (tmp_path / ".git/notes.md").write_text("Hidden.")
    with pytest.raises(RarmError, match="holds no page with text"):
        read_pages(tmp_path, tracker.embed)


PIECES = ["# ", "\n", "\n\n", "word " * 40, "x" * 500, "End. ", "```", "| a | b |", "- ", "===\n"]


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(
    st.lists(st.sampled_from(PIECES) | st.text(max_size=5), max_size=20),
    st.sampled_from([*RENDERERS, ".html"]),
)
def test_no_passage_is_too_long(pieces, ending):
    for passage in passages("page", read_page("".join(pieces), ending)):
        assert 0 < len(passage.text) <= LONGEST
        assert passage.cores
