"""The tags that generators add to Markdown: shortcodes, template tags and components."""

import re
from collections import defaultdict
from html import escape

from .directives import CLOSING_TAG, NO_TEXT, NOTES, container, opening_tag
from .parts import UNKNOWN

BRACES = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+\}"
TAG = re.compile(
    r"\{\{[<%]-?\s*+(?P<shortcode>.{1,1000}?)[>%]\}\}"
    r"|\{%-?\s*+(?P<template>.{1,1000}?)%\}"
    rf"""|<(?P<component>/?[A-Z][\w.]*+(?=[\s/>])(?:[^<>"'{{}}]|"[^"]*+"|'[^']*+'|{BRACES})*+)>"""
    r"|(?P<variable>\{\{[^{}]{1,200}\}\}|\{(?:props|frontMatter)\.[\w.]{1,80}\})"
    r"|\+\+(?P<keys>\w[\w-]{0,20}(?:\+[\w-]{1,20}){0,5})\+\+"
    r"|:(?:material|fontawesome|octicons|simple)-[\w-]{1,60}:"  # icons
    r"|\{/\*.{0,1000}?\*/\}|\{#\s.{0,1000}?#\}"  # comments
    r"|\{(?::| ?[.#][a-zA-Z]| ?\w+=)[^{}\n]{0,200}\}",  # attributes
    re.DOTALL,
)
CLOSER = re.compile(r"(?:<|\{\{[<%]\s*+)/\s*+([\w./-]+)|\{%-?\s*+end_?([\w-]+)")
NAME = re.compile(r"(/\s*|end_?)?([\w./-]*)")
ATTRIBUTE = re.compile(r"""(?:\b(\w{1,30}) ?= ?)?(?:"([^"]*)"|'([^']*)')""")
TAB = re.compile(r"\{[^{}]*\}")  # one item of a list of tabs
PROPERTY = re.compile(r"""\b(label|value): *(["'])(.*?)\2""")
# The attributes that may give a container's kind and its label. "" is one without a name.
KINDS = "type", "color", "style", ""
LABELS = "label", "title", "header", "tabName", "name", "summary", "", "value"
VALUES = {"param", "skew", "version"}  # shortcodes that stand for a word


class Tags:
    """Turns one page's tags into HTML, in the order in which they come."""

    def __init__(self, page: str) -> None:
        self.paired = {first or second for first, second in CLOSER.findall(page)}
        self._closers: dict[str, list[str]] = defaultdict(list)
        self._tab_labels: dict[str, str] = {}  # by value

    def html(self, tag: re.Match[str], *, alone: bool = False) -> str:
        """`alone` says that the tag has its line to itself."""
        if tag["variable"]:
            return UNKNOWN
        if tag["keys"]:
            return tag["keys"]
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
        if name in ("else", "elsif", "elif"):
            return " or "
        if name == "include" and "content" in attributes:
            kind = NOTES.search(inside.partition("content=")[0])
            return container(kind[0] if kind else "", "", escape(attributes["content"]))
        return UNKNOWN if name in VALUES else escape(attributes.get("text", ""))

    def _open(self, name: str, rest: str, attributes: dict[str, str], alone: bool) -> str:
        kinds = [attributes.get(key, "") for key in KINDS] + [rest.strip()]
        kind = next(filter(NOTES.fullmatch, kinds), name.lower())
        label = next((attributes[key] for key in LABELS if key in attributes), "")
        if kind == "tabs":
            self._tab_labels = _tab_labels(rest)
        if kind == "tabitem" and "label" not in attributes:
            label = self._tab_labels.get(label, label)
        if kind == "tab" and not attributes:
            label = rest.strip().rpartition(" ")[2]
        if kind in ("tabs", "tabpane", "if", "for", "unless"):
            label = ""
        contains = (label and (alone or "tab" in kind)) or NOTES.fullmatch(kind)
        if kind != "raw" and (contains or NO_TEXT.fullmatch(kind)):
            self._closers[name].append(CLOSING_TAG)
            return opening_tag(kind, label)
        self._closers[name].append("")
        return ""


def _tab_labels(tag: str) -> dict[str, str]:
    """The label of each value in `values={[{label: "Debian", value: "deb"}]}`."""
    tabs = ({key: text for key, _, text in PROPERTY.findall(tab)} for tab in TAB.findall(tag))
    return {tab["value"]: tab["label"] for tab in tabs if "value" in tab and "label" in tab}
