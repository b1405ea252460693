"""What `check` tries of the docs: that they can be read, and that their links lead somewhere."""

import asyncio

from rarm.chat.errors import RarmError

from ..config import Config
from ..responders.knowledge.library import Library
from ..responders.knowledge.sites.fetching import Unreachable
from ..responders.knowledge.sites.links import dead_links, sample_of


def sample_links(config: Config) -> list[str]:
    """It reads all the sources. A site is asked even if its copy is new."""
    library = Library(config)
    asyncio.run(library.docs.update_all(max_age=0))
    links = []
    for index in library.docs.ready.values():
        links += sample_of(document.link for document in index.documents if document.link)
    return links


def try_links(links: list[str]) -> None:
    try:
        dead = asyncio.run(dead_links(links))
    except Unreachable as error:
        raise RarmError(f"{error}: correct docs_url, or try again later") from None
    if dead:
        listed = "".join(f"\n        {link}" for link in dead)
        raise RarmError(
            f"{len(dead)} led nowhere: correct docs_url, or point docs at the built site{listed}"
        )
