"""Tries a sample of the links that answers give."""

from collections.abc import Iterable
from functools import partial
from urllib.parse import unquote

from yarl import URL

from ..markup.content import parse_html
from .fetching import Response, fetcher, same_origin

SAMPLE = 20


def sample_of(links: Iterable[str]) -> list[str]:
    """Picks links that are spread evenly over the docs."""
    distinct = list(dict.fromkeys(links))
    count = min(SAMPLE, len(distinct))
    return [distinct[number * len(distinct) // count] for number in range(count)]


async def dead_links(links: Iterable[str]) -> list[str]:
    """Says what is wrong with each. A redirect to another origin is not followed, and passes."""
    dead = []
    async with fetcher() as client:
        for link in links:
            address, _, anchor = link.partition("#")
            url = URL(address)
            response = await client.get(url, partial(same_origin, url))
            if response.status >= 400:
                dead.append(f"{link} (status {response.status})")
            elif _lacks(response, unquote(anchor)):
                dead.append(f"{link} (the page has no such anchor)")
    return dead


def _lacks(response: Response, anchor: str) -> bool:
    """An anchor that starts with a slash is a route for the page's script."""
    if anchor[:1] in "/" or response.leads_to or not response.is_html or not response.text:
        return False
    anchors = parse_html(response.text).xpath("//@id | //a/@name")
    return anchor not in anchors and f"user-content-{anchor}" not in anchors  # as GitHub has it
