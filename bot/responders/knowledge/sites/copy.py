"""The copy of a site: one ZIP file in the cache, which is replaced whole."""

import re
import time
import zlib
from hashlib import sha256
from pathlib import Path
from urllib.parse import quote, unquote
from zipfile import BadZipFile, ZipFile

from platformdirs import user_cache_path


def site_root(address: str) -> str:
    """The folder that an address stands for, with a slash at its end."""
    folder = re.split(r"[?#]|\{page\}", address)[0]
    return re.sub(r"/[^/]*\.html?$", "", folder).rstrip("/") + "/"


def copy_path(address: str) -> Path:
    name = sha256(site_root(address).encode()).hexdigest()[:32]
    return user_cache_path("rarm-bot") / "sites" / f"{name}.zip"


def copy_age(address: str) -> float | None:
    """In seconds. None if there is no copy, or a damaged one."""
    path = copy_path(address)
    try:
        with ZipFile(path) as copy:
            return None if copy.testzip() else time.time() - path.stat().st_mtime
    except (OSError, BadZipFile, EOFError, NotImplementedError, ValueError, zlib.error):
        return None


def copy_checksums(address: str) -> dict[str, int]:
    with ZipFile(copy_path(address)) as copy:
        return {entry.filename: entry.CRC for entry in copy.infolist()}


def entry_name(path: str) -> str:
    return quote(path, safe="") + ".html"


def site_path(entry: str) -> str:
    return unquote(entry.removesuffix(".html"))
