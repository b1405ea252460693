"""Finds what leads to a person without being their name."""

import re
from collections.abc import Iterator
from ipaddress import IPv6Address

from rarm.chat.names import LETTER

USER_ID = re.compile(
    r"(?:@|matrix:u/)(?P<id>[!-9;-?A-~]{1,255}+:[a-z0-9_-]++(?:\.[a-z0-9_-]++)*+(?::\d++)?)"
)
USER = rf"(?:{LETTER}|[_.+*?~!'\[\]\\`^{{}}|-])"
LABEL = rf"(?:{LETTER}|[_*-])"
# An e-mail address, a login or a mask.
AT_HOST = re.compile(rf"(?<!{USER}){USER}++(?<![.!?'])@{LABEL}++(?:(?:[./]|::?){LABEL}++)*+")
IPV4 = re.compile(r"(?<!\d)(?<!\d\.)\d{1,3}\.\d{1,3}(?:\.(?:\d{1,3}|\*)){2}(?!\.?\d)")
IPV6 = re.compile(r"(?<![0-9a-z])[0-9a-f]{0,4}(?::[0-9a-f]{0,4}){2,7}(?![0-9a-z])")
# A host or a cloak, which may be anybody's web site unless it spells out an IP address.
HOST = re.compile(rf"(?<!{LABEL}){LABEL}++(?:[./]{LABEL}++)++")
SPELT_IP = re.compile(r"\d{1,3}(?:-\d{1,3}){3}[\w-]{0,63}\.[a-z]")


def addresses(text: str, every_host: bool) -> Iterator[tuple[int, int]]:
    """The spans of addresses, masks and hosts in lower-case text. They may overlap."""
    if "@" in text:
        yield from (found.span() for found in AT_HOST.finditer(text))
    if text.count(".") > 2:
        yield from (found.span() for found in IPV4.finditer(text))
    if text.count(":") > 1:
        for found in IPV6.finditer(text):
            if _is_ipv6(found[0]) or _is_ipv6(found[0][:-1]):  # a colon may follow it
                yield found.span()
    if every_host or (text.count("-") > 2 and SPELT_IP.search(text)):
        yield from (h.span() for h in HOST.finditer(text) if every_host or SPELT_IP.search(h[0]))


def _is_ipv6(text: str) -> bool:
    try:
        IPv6Address(text)
    except ValueError:
        return False
    return any(map(str.isdigit, text))  # `face::add` is code
