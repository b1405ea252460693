"""Where a source page is published, as far as all generators agree."""

import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath
from urllib.parse import quote, urljoin, urlsplit

# The configs of the generators that publish each page under its own path.
KEEP_PATHS = "mkdocs.yml", "mkdocs.yaml", "conf.py", "book.toml"
HUGO = "hugo.toml", "hugo.yaml", "config.toml", "config/_default/hugo.toml"
OWN_ROUTES = re.compile(r"^\W*permalinks?\b(?!: *pretty)", re.MULTILINE)
# Some generators drop a number or a date, and treat an underscore or a language specially.
DISPUTED = re.compile(r"(?:^|/)(?:\d+[-_. ]+[^\d/]|\d{4}-\d\d-\d\d-|_)|\.[a-z]{2}$")


class Routes:
    def __init__(self, folder: Path, paths: Collection[str], url: str) -> None:
        self._url = url
        self._base = url.partition("{page}")[0]
        self._pages = {str(PurePosixPath(path).with_suffix("")) for path in paths}
        configs = _configs(folder.resolve())
        self._keeps_paths = any(name in configs for name in KEEP_PATHS)
        self._is_hugo = any(name in configs for name in HUGO)
        self._has_own_routes = not self._keeps_paths and any(
            map(OWN_ROUTES.search, configs.values())
        )

    def address(self, path: str, settings: Mapping[str, str]) -> str | None:
        """Returns None where it cannot be known. `settings` is the page's front matter."""
        if "{page}" not in self._url:
            return f"{self._url.rstrip('/')}/{quote(path)}"
        if permalink := settings.get("permalink") or settings.get("url"):
            return self._permalink(permalink)
        page = self._page(PurePosixPath(path), settings)
        if page is None or ".." in page.split("/") or self._is_resource(PurePosixPath(path)):
            return None
        if page[-1:] in "/":
            return self._base + quote(page)
        return self._url.replace("{page}", quote(page))

    def _is_resource(self, path: PurePosixPath) -> bool:
        """Hugo makes no page of a file that lies beside or below an `index`."""
        indexes = {f"{folder}/index" for folder in path.parents} - {str(path.with_suffix(""))}
        return self._is_hugo and not self._pages.isdisjoint(indexes)

    def _permalink(self, permalink: str) -> str | None:
        """A permalink starts at the site's root, which may or may not be above the docs."""
        path = "/" + permalink.lstrip("/")
        if ":" in path or not path.startswith(urlsplit(self._base).path):
            return None
        return urljoin(self._base, quote(path, safe="/%"))

    def _page(self, path: PurePosixPath, settings: Mapping[str, str]) -> str | None:
        """What stands for {page}. That of an index page is its folder, with a slash."""
        folder = "".join(f"{part}/" for part in path.parent.parts)
        is_index = path.stem in ("index", "_index")
        if path.stem.lower() == "readme" and path.suffix != ".rst":
            if f"{folder}index" in self._pages or not self._url.endswith(("/", "}")):
                return None
            is_index = True
        slug = settings.get("slug", "")
        if slug.startswith("/"):
            return slug.strip("/")
        renamed = settings.get("id", path.stem) != path.stem and not self._keeps_paths
        if self._has_own_routes or (is_index if slug else renamed):
            return None
        page = folder if is_index else folder + (slug.strip("/") or path.stem)
        if self._keeps_paths or path.suffix == ".rst":
            return page
        like_its_folder = not slug and path.stem == path.parent.name
        recased = self._is_hugo and re.search(r"[A-Z ]", page)
        return None if DISPUTED.search(page) or like_its_folder or recased else page


def _configs(folder: Path) -> dict[str, str]:
    """The configs in the nearest folder that has any: the docs' own, or up to two above it."""
    for place in [folder, *folder.parents][:3]:
        found = {}
        for name in (*KEEP_PATHS, *HUGO, "_config.yml", "docusaurus.config.js"):
            with suppress(OSError), (place / name).open(errors="replace") as file:
                found[name] = file.read(100_000)
        if found:
            return found
    return {}
