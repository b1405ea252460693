"""Renders reStructuredText as HTML, with a stand-in for each directive and role of Sphinx's."""

import re
from itertools import takewhile
from typing import Any

from docutils import nodes
from docutils.core import publish_parts
from docutils.parsers.rst import Directive, directives, roles
from docutils.parsers.rst.languages import en
from docutils.readers.standalone import Reader
from docutils.transforms import Transform
from docutils.transforms.references import DanglingReferences, Substitutions
from docutils.writers import html5_polyglot

from .directives import (
    CLOSING_TAG,
    CODE,
    CODE_ROLES,
    NO_TEXT,
    OPTION,
    WORDINGS,
    code_element,
    container,
    opening_tag,
    role_text,
)
from .parts import MAX_PAGE_BYTES, UNKNOWN

# A page must not pull in other files, and its mistakes are no reason to complain.
SETTINGS = {
    "file_insertion_enabled": False,
    "raw_enabled": False,
    "embed_stylesheet": False,
    "doctitle_xform": False,
    "docinfo_xform": False,
    "report_level": 5,
    "halt_level": 5,
    "traceback": True,
    "_disable_config": True,
}
DIRECTIVE = re.compile(r"\.\. +(?:\|[^|\n]{1,80}\| +)?([\w:.+-]{1,60}?) ?::")
ROLE = re.compile(r":([\w:+-]{1,40}):`")


class StandIn(Directive):
    """Keeps the text of a directive that Docutils does not know, or would misread."""

    has_content = True

    def run(self) -> list[nodes.Node]:
        name = self.name.lower()
        if NO_TEXT.fullmatch(name):
            return [nodes.inline()]
        argument = self.block_text.partition("\n")[0].partition("::")[2].strip()
        body = self.content[1:] if argument else self.content
        if name in WORDINGS and argument:  # its text starts on that line, after any version
            version = "" if name == "seealso" else argument.split()[0]
            body = self.content[:]
            body[0] = argument.removeprefix(version).strip()
            argument = version
        body = body[len(list(takewhile(OPTION.fullmatch, body))) :]
        if CODE.fullmatch(name):
            code = code_element("\n".join(body), argument)
            return [_html(container(name, argument if "tab" in name else "", code))]
        inner = nodes.container()
        self.state.nested_parse(body, self.content_offset, inner)
        return [_html(opening_tag(name, argument)), *inner.children, _html(CLOSING_TAG)]


class FlatSubstitutions(Transform):
    """Replaces Docutils' own transform, whose nesting lets a few lines expand to gigabytes."""

    default_priority = Substitutions.default_priority

    def apply(self) -> None:
        definitions = self.document.substitution_defs
        texts = {name.lower(): node.astext() for name, node in definitions.items()}
        added = 0
        for reference in list(self.document.findall(nodes.substitution_reference)):
            text = texts.get(reference["refname"].lower(), UNKNOWN)
            added += len(text)
            if added > MAX_PAGE_BYTES:
                raise OverflowError
            reference.parent.replace(reference, nodes.Text(text))


class Leftovers(Transform):
    """Takes out the marks of references to other pages, and the ids that Sphinx may not share."""

    default_priority = DanglingReferences.default_priority + 1

    def apply(self) -> None:
        for problem in list(self.document.findall(nodes.problematic)):
            problem.parent.replace(problem, nodes.Text(problem.astext().strip("`_")))
        for section in self.document.findall(nodes.section):
            own = nodes.make_id(section[0].astext())
            section["ids"] = [own] if own in section["ids"] else []


class RstReader(Reader):  # type: ignore[type-arg]
    def get_transforms(self) -> list[type[Transform]]:
        usual = [kind for kind in super().get_transforms() if kind is not Substitutions]
        return [*usual, FlatSubstitutions, Leftovers]


def render_rst(text: str) -> str:
    for name in set(DIRECTIVE.findall(text.lower())):
        misread = name == "class" or NO_TEXT.fullmatch(name) or CODE.fullmatch(name)
        if misread or name not in en.directives:
            directives.register_directive(name, StandIn)
    for name in set(ROLE.findall(text.lower())) - set(en.roles):
        roles.register_local_role(name, _role)
    writer = html5_polyglot.Writer()
    parts = publish_parts(text, reader=RstReader(), writer=writer, settings_overrides=SETTINGS)
    return str(parts["body"])


def _role(name: str, source: str, content: str, *_: Any, **__: Any) -> tuple[list[Any], list[Any]]:
    kind = nodes.literal if CODE_ROLES.fullmatch(name) else nodes.inline
    return [kind(source, role_text(" ".join(content.split())))], []


def _html(text: str) -> nodes.raw:
    return nodes.raw("", text, format="html")
