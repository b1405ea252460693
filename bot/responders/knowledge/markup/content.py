"""Parses a page of HTML, and separates its content from its menus and buttons."""

import re

from lxml import etree
from lxml.html import HtmlElement, HTMLParser, document_fromstring

MAIN = (
    "//*[@role='main']",
    "//main",
    "//*[@id='main-content' or @id='content' or @id='main']",
    "//article[count(//article) = 1]",
)
# What to drop from a page that does not mark its main content.
AROUND_MAIN = (
    "//body/header[not(.//h1) or count(//h1) > 1]"
    " | //*[@id='menu' or @id='sidebar' or @id='footer' or @id='nav']"
)
NO_TEXT = {
    "head", "script", "style", "template", "noscript", "iframe", "object", "svg", "video",
    "audio", "nav", "footer", "dialog", "button", "select", "textarea", "input",
}  # fmt: skip
ROLES = {"navigation", "search", "banner", "contentinfo", "doc-noteref", "doc-backlink"}
CLASSES = re.compile(
    r"(?:^|[\s_-])(?:(?:sphinx)?sidebar|navbar|navigation|breadcrumbs?|footer|pagination|toc"
    r"|toctree|table-of-contents|feedback|headerlink|linenos?|linenodiv|lnt?|mermaid|sr-only"
    r"|visually-hidden|viewcode-link|footnote-ref(?:erence)?|source-file|page-meta|edit-this-page"
    r"|skip-link|section-number)(?:$|[\s_-])"
)
LAYOUT = re.compile(r"\b(?:has|with|no)[_-]\S+")  # like has-sidebar
COLOURS = re.compile(r"\x1b\[[\d;]*m")  # a terminal's
NOTE = re.compile(r"admonition|note|tip|warning|caution|danger|alert|callout|topic")


def parse_html(text: str) -> HtmlElement:
    parser = HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True)
    data = COLOURS.sub("", text).encode(errors="replace")
    page = document_fromstring(data + b"<p>", parser)  # it refuses a page without an element
    if any(error.type_name == "ERR_RESOURCE_LIMIT" for error in parser.error_log):
        raise RecursionError  # the parser has silently dropped the rest
    return page


def main_content(page: HtmlElement) -> HtmlElement:
    """Content without a main heading gets the page's title as one. A redirect has no content."""
    if page.xpath("//meta[@http-equiv='refresh' or @http-equiv='Refresh']"):
        return page.makeelement("main")
    content: HtmlElement = next((found[0] for path in MAIN if (found := page.xpath(path))), page)
    if content is page:
        for element in page.xpath(AROUND_MAIN):
            element.drop_tree()
    if content.find(".//h1") is None and (title := page.findtext("head/title")):
        _prepend(content, "h1", re.split(" [|\u2014\u2013\u00b7-] ", title)[0])
    return content


def tidy(content: HtmlElement) -> None:
    """Leave only text, with each tab's label as the summary of its panel."""
    _label_tabs(content)
    for element in list(content.iterdescendants(etree.Element)):
        if _is_boilerplate(element):
            element.drop_tree()


def _is_boilerplate(element: HtmlElement) -> bool:
    if element.tag in NO_TEXT or element.get("role") in ROLES:
        return True
    is_mark = element.get("href", "").startswith("#") and element.get("id") is None
    if is_mark and not re.search(r"\w", element.text_content()):  # like a heading's ¶
        return True
    if element.tag in ("ul", "ol") and _is_menu(element):
        return True
    classes = LAYOUT.sub("", element.get("class", ""))
    if element.tag == "aside" and not NOTE.search(classes):
        return True
    if element.tag in ("body", "code", "h1", "h2", "h3", "h4") or not CLASSES.search(classes):
        return False
    return element.find(".//h1") is None  # a wrapper may be named for what stands beside it


def _is_menu(items: HtmlElement) -> bool:
    """A list of nothing but links within the site."""
    return not items.xpath(
        ".//text()[normalize-space()][not(ancestor::a[not(contains(@href, ':'))])]"
    )


def _label_tabs(content: HtmlElement) -> None:
    for bar in content.xpath(".//*[@role='tablist'] | .//label[@for]/.."):
        tabs = bar.xpath(".//*[@role='tab']") or bar.findall("label")
        panels = _panels(bar, len(tabs))
        if len(panels) != len(tabs):
            continue
        for tab, panel in zip(tabs, panels, strict=True):
            _prepend(panel, "summary", tab.text_content())
            tab.drop_tree()


def _panels(bar: HtmlElement, count: int) -> list[HtmlElement]:
    """Each tab's panel follows its own label, or all the panels follow the bar of labels."""
    paths = (
        "label/following-sibling::*[1][self::div]",
        "following-sibling::*[@role='tabpanel']",
        "following-sibling::div[1]/*[self::div or self::section]",
        "../following-sibling::*[@role='tabpanel']",
    )
    return next((found for path in paths if len(found := bar.xpath(path)) == count), [])


def _prepend(parent: HtmlElement, tag: str, text: str) -> None:
    element = parent.makeelement(tag)
    element.text = text
    element.tail = parent.text
    parent.text = None
    parent.insert(0, element)
