"""The manual, held against the code."""

import re
import tomllib
from pathlib import Path
from typing import get_args

import pytest
from pydantic import BaseModel

from rarm.bot.commands.members import TABLE
from rarm.bot.config import Config
from rarm.bot.operations.metrics import Metrics

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def page(name):
    return (ROOT / "docs" / f"{name}.md").read_text("utf-8")


def tables(model, path=""):
    """Each table's dotted name, with its fields."""
    yield path, model.model_fields
    for name, field in model.model_fields.items():
        inner = (get_args(field.annotation) or [field.annotation])[-1]
        if isinstance(inner, type) and issubclass(inner, BaseModel):
            yield from tables(inner, f"{path}.{name}".lstrip("."))


@pytest.mark.parametrize(("table", "fields"), list(tables(Config))[1:])
def test_the_config_reference_has_each_key_and_its_default(table, fields):
    heading = rf"^## `\[+{table}(?:\.(?:NAME|\"#[^\"]+\"))?\]+`\n(.*?)(?=^## |\Z)"
    section = re.search(heading, page("configuration"), re.MULTILINE | re.DOTALL)[1]
    rows = re.findall(r"^\| (`.+?) \|(.*?)\|", section, re.MULTILINE)
    documented = {
        key: default.strip() for keys, default in rows for key in re.findall(r"`(\w+)`", keys)
    }
    assert documented.keys() == fields.keys()
    for key, default in documented.items():
        assert (default == "required") == fields[key].is_required(), key
        if literal := re.fullmatch("`(.*)`", default):
            actual = fields[key].default
            written = tomllib.loads(f"x = {literal[1]}")["x"]
            assert written == (str(actual) if isinstance(actual, Path) else actual), key


def test_each_command_and_metric_is_documented():
    assert [name for name in TABLE if f"`!{name}" not in page("commands")] == []
    ours = [m.name for m in Metrics().registry.collect() if m.name.startswith("rarm")]
    assert [name for name in ours if f"`{name}" not in page("operating")] == []


def test_the_librarys_example_prints_what_it_says(capsys):
    code, printed = re.findall(r"```(?:python|text)\n(.*?)```", page("library"), re.DOTALL)[:2]
    exec(code, {})
    assert capsys.readouterr().out == printed


def anchors(path):
    """The anchors that GitHub gives a page's headings."""
    headings = re.findall(r"^#+ (.+)", path.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    for link in re.findall(r"\]\((?!http)([^)]+)\)", path.read_text("utf-8")):
        file, _, anchor = link.partition("#")
        target = path.parent / (file or path.name)
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link
