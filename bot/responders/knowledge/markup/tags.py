"""The tags that generators add to Markdown: shortcodes, template tags and components."""

import re
from collections import defaultdict
from html import escape

from .directives import NO_TEXT, NOTES, opening_tag
from .parts import UNKNOWN

BRACES = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+\}"
TAG = re.compile(
    r"\{\{[<%]-?\s*+(?P<shortcode>.{1,1000}?)[>%]\}\}"
    r"|\{%-?\s*+(?P<template>.{1,1000}?)%\}"
    rf"""|<(?P<component>/?[A-Z][\w.]*+(?=[\s/>])(?:[^<>"'{{}}]|"[^"]*+"|'[^']*+'|{BRACES})*+)>"""
    r"|(?P<variable>\{\{[^{}]{1,200}\}\}|\{(?:props|frontMatter)\.[\w.]{1,80}\})"
    r"|\{/\*.{0,1000}?\*/\}|\{#\s.{0,1000}?#\}"  # comments
    r"|\{(?::| ?[.#][a-zA-Z]| ?\w+=)[^{}\n]{0,200}\}",  # attributes
    re.DOTALL,
)
CLOSER = re.compile(r"(?:<|\{\{[<%]\s*+)/\s*+([\w./-]+)|\{%-?\s*+end_?([\w-]+)")
NAME = re.compile(r"(/\s*|end_?)?([\w./-]*)")
ATTRIBUTE = re.compile(r"""(?:\b(\w{1,30}) ?= ?)?(?:"([^"]*)"|'([^']*)')""")
LABELS = "label", "title", "header", "tabName", "name", "summary", "", "value"
VALUES = {"param", "skew", "version"}  # shortcodes that stand for a word


class Tags:
    """Turns one page's tags into HTML, in the order in which they come."""

    def __init__(self, page: str) -> None:
        self.paired = {first or second for first, second in CLOSER.findall(page)}
        self._closers: dict[str, list[str]] = defaultdict(list)

    def html(self, tag: re.Match[str], *, alone: bool = False) -> str:
        """`alone` says that the tag has its line to itself."""
        if tag["variable"]:
            return UNKNOWN
        inside = (tag["shortcode"] or tag["template"] or tag["component"] or "").strip()
        found = NAME.match(inside)
        assert found
        closes, name = found.groups()
        if closes:
            return self._closers[name].pop() if self._closers[name] else ""
        attributes = {key: double or single for key, double, single in ATTRIBUTE.findall(inside)}
        if name in self.paired and not inside.endswith("/"):
            return self._open(name, inside.removeprefix(name), attributes, alone)
        if tag["component"] and not inside.endswith("/"):  # a <PLACEHOLDER>
            return escape(tag[0])
        return UNKNOWN if name in VALUES else escape(attributes.get("text", ""))

    def _open(self, name: str, rest: str, attributes: dict[str, str], alone: bool) -> str:
        kinds = (attributes.get(key, "") for key in ("type", "color", "style", ""))
        kind = next(
            (kind for kind in (*kinds, rest.strip()) if NOTES.fullmatch(kind)), name.lower()
        )
        label = next((attributes[key] for key in LABELS if key in attributes), "")
        if kind == "tab" and not attributes:
            label = rest.strip().rpartition(" ")[2]
        if kind in ("tabs", "tabpane", "if", "for", "unless"):
            label = ""
        contains = (label and (alone or "tab" in kind)) or NOTES.fullmatch(kind)
        if kind != "raw" and (contains or NO_TEXT.fullmatch(kind)):
            self._closers[name].append("</details>")
            return opening_tag(kind, label)
        self._closers[name].append("")
        return ""
