"""The settings at the top of a page, in YAML, TOML or JSON."""

import json
import re
import tomllib
from collections.abc import Callable
from functools import partial
from typing import Any

import yaml

FORMATS: dict[str, Callable[[str], Any]] = {
    r"---[ \t]*\n((?:[\w#\"'].*?\n)??)(?:---|\.\.\.)": partial(yaml.load, Loader=yaml.BaseLoader),
    r"\+\+\+[ \t]*\n((?:.*?\n)??)\+\+\+": tomllib.loads,
    r'(\{\n\s*".*?\n\})': json.loads,
}
SETTING = re.compile(r"^(\w+) *[:=] *(.*)", re.MULTILINE)


def split_front_matter(text: str) -> tuple[dict[str, str], str]:
    """Returns the settings that are text or numbers, and the rest of the page."""
    for pattern, load in FORMATS.items():
        if found := re.match(rf"\s*+{pattern}[ \t]*(?:\n|$)", text, re.DOTALL):
            try:
                settings = load(found[1]) or {}
            except (yaml.YAMLError, ValueError, RecursionError):  # a draft is still a draft
                settings = {key: value.strip("\"' ") for key, value in SETTING.findall(found[1])}
            if isinstance(settings, dict):
                plain = {k.lower(): str(v) for k, v in settings.items() if isinstance(v, str | int)}
                return plain, text[found.end() :]
    return {}, text


def is_draft(settings: dict[str, str]) -> bool:
    drafted = any(settings.get(key, "").lower() in ("true", "yes") for key in ("draft", "headless"))
    return drafted or settings.get("published", "").lower() in ("false", "no")
