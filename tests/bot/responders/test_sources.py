"""Folders of sources: what is published, and where."""

import re
import shlex
from pathlib import Path

import pytest

from rarm.bot.config import read_config
from rarm.bot.responders import Question
from rarm.bot.responders.knowledge.library import Library
from rarm.bot.responders.knowledge.sites import open_pages
from support.sites import write_files

CASES = sorted((Path(__file__).parents[2] / "samples/docs-cases").iterdir())
URL = "https://example.org/docs/{page}/"


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
async def test_a_folder_that_went_wrong(case, tracker, caplog):
    expected = (case / "expected.md").read_text("utf-8")
    asked = shlex.split(re.search(r"rarm-bot ask .+", expected)[0])[-1]
    config = read_config(case / "bot.toml")
    library = Library(config, [tracker.encoder])
    await library.docs.update_all()
    question = Question(network="net", channel=None, speaker="ann", text=asked)
    found = library.look_up(question, config.responder, []).matches[0].document
    for claim in re.findall(r"^- (.+)", expected, re.MULTILINE):
        text = claim.partition(": ")[2]
        address = claim.split()[-1]
        if "if there is one" in claim:
            assert found.link is None
            assert "No links for 1 of the pages" in caplog.text
        elif claim.startswith("The link"):
            assert found.link in (address, address.partition("#")[0])
        elif claim.startswith("Unless"):
            assert "Left out 1 of the files" in caplog.text
        else:
            assert (text in found.text) != ("does not hold" in claim)


def found_in(folder, files, url=URL):
    with open_pages(write_files(folder, files) / "docs", url) as pages:
        return {page.path: page for page in pages}


@pytest.mark.parametrize(
    ("path", "front", "config", "route"),
    [
        ("index.md", "", None, ""),
        ("a/_index.md", "", None, "a/"),
        ("a/README.md", "", None, "a/"),
        ("a/b.md", "slug: c", None, "a/c/"),
        ("a/b.md", "slug: /c", None, "c/"),
        ("a/b.md", "permalink: /docs/c.html", None, "c.html"),
        ("a/b.md", "permalink: /c/", None, None),
        ("a/b.md", "slug: ../../c", None, None),
        ("a/b.md", "id: c", None, None),
        ("01-a/b.md", "", None, None),
        ("01-a/b.md", "", "mkdocs.yml", "01-a/b/"),
        ("v/1.2.md", "", None, "v/1.2/"),
        ("Big.md", "", "hugo.toml", None),
    ],
)
def test_a_link_is_right_or_is_not_given(tmp_path, path, front, config, route):
    files = {f"docs/{path}": f"---\n{front}\n---\nText.", config or "other": ""}
    address = found_in(tmp_path, files)[path].address
    assert address == (None if route is None else f"https://example.org/docs/{route}")


def test_hugo_makes_no_page_of_a_bundles_resources(tmp_path):
    paths = "a/index.md", "a/b.md", "a/c/d.md", "e/_index.md", "e/f.md"
    pages = found_in(tmp_path, {f"docs/{path}": "Text." for path in paths} | {"hugo.toml": ""})
    assert {path for path in paths if not pages[path].address} == {"a/b.md", "a/c/d.md"}


def test_sections_generated_from_code_are_counted(tmp_path, caplog):
    found_in(tmp_path, {"docs/a.rst": ".. automodule:: a", "docs/b.md": "::: a.b\n\n::: tip"})
    assert "Left out 2 of the sections" in caplog.text


def test_an_include_that_frames_a_text_does_not_replace_it(tmp_path):
    page = '{% include note.html content="Mind it." %}'
    files = {"docs/a.md": page, "docs/_includes/note.html": "<p>{{ include.content }}</p>"}
    assert found_in(tmp_path, files)["a.md"].text() == page


def test_a_link_to_another_page_gets_its_address(tmp_path):
    files = {"docs/a/b.md": "[c](../c.md#top)", "docs/c.md": "---\nslug: d\n---"}
    assert found_in(tmp_path, files)["a/b.md"].text() == "[c](https://example.org/docs/d/#top)"


@pytest.mark.parametrize(
    "front",
    [
        "---\ndraft: true\n---",
        "+++\ndraft = true\n+++",
        "---\npublished: false\n---",
        "---\nheadless: true\n---",
    ],
)
def test_a_draft_is_no_page(tmp_path, front):
    assert not found_in(tmp_path, {"docs/a.md": f"{front}\nText."})


FORMS = [
    ".. include:: {}",
    "```{{include}} {}\n```",
    '--8<-- "{}"',
    "{{% include {} %}}",
    '{{{{< readfile file="{}" >}}}}',
    "{{{{#include {}}}}}",
    "import Part from './{}';\n\n<Part />",
    "import Part from './{}';\n\n<Part os='linux' />",
]


@pytest.mark.parametrize("form", FORMS)
def test_includes_are_read_from_inside_the_folder_only(tmp_path, caplog, form):
    secrets = dict.fromkeys(["secret.md", "docs/.secret.md"], "hunter2")
    names = "part.md", "../secret.md", ".secret.md", "link.md", tmp_path / "secret.md"
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs/link.md").symlink_to("../secret.md")
    files = {f"docs/{number}.md": form.format(name) for number, name in enumerate(names)}
    pages = found_in(tmp_path, files | secrets | {"docs/part.md": "Included."})
    assert pages["0.md"].text().endswith("Included.")
    assert "part.md" not in pages
    assert "Left out 4 of the includes" in caplog.text
    assert not any("hunter2" in page.text() for page in pages.values())


def test_includes_cannot_multiply(tmp_path, caplog):
    files = {f"docs/{n}.inc": f".. include:: {n + 1}.inc\n" * 2 for n in range(40)}
    assert not found_in(tmp_path, files | {"docs/a.rst": ".. include:: 0.inc"})
    assert "a.rst: it includes too much" in caplog.text
