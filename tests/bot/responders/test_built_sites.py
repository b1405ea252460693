"""Sites that the real MkDocs and Sphinx have built, from a folder and from a server."""

import subprocess
import sys
from urllib.request import urlopen

import pytest

from rarm.bot.responders.knowledge.docs import index_pages
from rarm.bot.responders.knowledge.pages import read_pages
from rarm.bot.responders.knowledge.sites import fetching
from rarm.bot.responders.knowledge.sites.crawl import copy_site
from rarm.bot.responders.knowledge.sites.editions import current_pages
from support.sites import serving, write_files

MKDOCS = {
    "mkdocs.yml": "site_name: Tarn\nsite_url: {url}/mkdocs/site/\ndraft_docs: next.md\n"
    "markdown_extensions: [admonition]",
    "docs/index.md": "# Tarn\n\nIt makes backups. See [how to trim](01-use/index.md).",
    "docs/next.md": "# Next\n\nA draft.",
    "docs/01-use/index.md": """# Use

## Previewing with `--dry-run`

To trim, run:

```console
$ tarn trim \\
    --dry-run
ID  Date
```

!!! warning
    It is final.

## Notes

| OS | Trim |
|---|---|
| Linux | yes |

## Notes

The second.
""",
    "docs/große fragen.md": "# Questions\n\n## What's new?\n\nNothing.",
}
SPHINX = {
    "docs/conf.py": "project = 'Tarn'",
    "docs/index.rst": "Tarn\n====\n\nIt makes backups. See :doc:`how to trim <use/index>`.\n\n"
    ".. toctree::\n\n   use/index\n",
    "docs/use/trim.inc": "To trim, run:\n\n.. code-block:: console\n\n"
    "   $ tarn trim \\\n       --dry-run\n   ID  Date\n",
    "docs/use/index.rst": """\
Use
===

.. _previewing:

Previewing
----------

.. include:: trim.inc

.. warning:: It is final.

Notes
-----

===== ====
OS    Trim
===== ====
Linux yes
===== ====

Notes
-----

The second.

.. option:: --keep N

   Keeps that many.
""",
}
BUILDS = {
    "mkdocs": (MKDOCS, ["build", "--quiet"], "01-use/", "Nothing."),
    "sphinx": (SPHINX, ["--quiet", "docs", "site"], "use/", "Keeps that many."),
}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    root = tmp_path_factory.mktemp("sites")
    with serving(root) as server:
        for name, (files, arguments, *_) in BUILDS.items():
            own = {path: text.replace("{url}", server.url) for path, text in files.items()}
            folder = write_files(root / name, own)
            subprocess.run([sys.executable, "-m", name, *arguments], cwd=folder, check=True)
        server.root = root
        yield server


def assert_all_exist(links):
    for link in links:
        address, _, anchor = link.partition("#")
        with urlopen(address) as response:
            assert response.url == address
            assert not anchor or f'id="{anchor}"' in response.read().decode()


@pytest.mark.parametrize("way", ["folder", "address"])
@pytest.mark.parametrize("generator", BUILDS)
async def test_a_built_site_gives_its_text_and_its_links(
    server, tracker, monkeypatch, generator, way
):
    url = f"{server.url}/{generator}/site/"
    if way == "address":
        monkeypatch.setattr(fetching, "PAUSE_SECONDS", 0)
        await copy_site(url)
        pages = read_pages(url, tracker.embed)
    else:
        pages = read_pages(server.root / generator / "site", tracker.embed, url)
    documents = index_pages(pages).documents
    *_, use, last = BUILDS[generator]
    assert {document.text for document in documents} == {
        f"It makes backups. See how to trim ({url}{use}{'index.html' * (generator == 'sphinx')}).",
        "To trim, run:\n```\ntarn trim --dry-run\n```\nWarning: It is final.",
        "OS: Linux; Trim: yes",
        "The second.",
        last,
    }
    links = {document.link for document in documents}
    assert len(links) == len(documents)
    assert all("#" in link for link in links)
    assert_all_exist(links)


@pytest.mark.parametrize(("generator", "page"), [("mkdocs", "{page}/"), ("sphinx", "{page}.html")])
def test_the_links_of_its_sources_exist_too(server, tracker, generator, page):
    url = f"{server.url}/{generator}/site/{page}"
    documents = index_pages(
        read_pages(server.root / generator / "docs", tracker.embed, url)
    ).documents
    assert "To trim, run:\n```\ntarn trim --dry-run\n```\nWarning: It is final." in [
        document.text for document in documents
    ]
    assert_all_exist(d.link for d in documents if not d.source.startswith("next.md"))


@pytest.mark.parametrize(
    ("kept", "left_out"),
    [
        ("index.html use/", "de/ de/use/ v1.2/use/ next/use/ search.html genindex-A.html 404.html"),
        ("index.html en/stable/use.html", "en/latest/use.html en/2.0/use.html fr/stable/use.html"),
        ("1.10/use.html", "1.9/use.html dev/use.html"),
        ("use/ dev/ dev/tests/ news/1.0/ news/2.0/ go/use/ guide/search/", ""),
    ],
)
def test_other_versions_and_languages_are_left_out(kept, left_out):
    assert current_pages([*left_out.split(), *kept.split()]) == kept.split()
