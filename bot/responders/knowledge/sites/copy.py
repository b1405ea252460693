"""The copy of a site: one ZIP file in the cache, which is replaced whole."""

import re
import time
import zlib
from hashlib import sha256
from pathlib import Path
from urllib.parse import quote, unquote
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile, ZipInfo

from platformdirs import user_cache_path


def site_root(address: str) -> str:
    """The folder that an address stands for, with a slash at its end."""
    folder = re.split(r"[?#]|\{page\}", address)[0]
    return re.sub(r"/[^/]*\.html?$", "", folder).rstrip("/") + "/"


def copy_path(address: str) -> Path:
    name = sha256(site_root(address).encode()).hexdigest()[:32]
    return user_cache_path("rarm-bot") / "sites" / f"{name}.zip"


def copy_age(address: str) -> float | None:
    """The age in seconds, or None if there is no copy, or a damaged one."""
    path = copy_path(address)
    try:
        with ZipFile(path) as copy:
            return None if copy.testzip() else time.time() - path.stat().st_mtime
    except (OSError, BadZipFile, EOFError, NotImplementedError, ValueError, zlib.error):
        return None


def copy_checksums(address: str) -> dict[str, int]:
    with ZipFile(copy_path(address)) as copy:
        return {entry.filename: entry.CRC for entry in copy.infolist()}


def pages_in(copy: ZipFile) -> dict[str, ZipInfo]:
    """The entries, by their pages' paths below the site's root."""
    return {unquote(entry.filename.removesuffix(".html")): entry for entry in copy.infolist()}


def add_page(copy: ZipFile, path: str, text: str, comment: bytes) -> None:
    entry = ZipInfo(quote(path, safe="") + ".html")
    entry.comment = comment if len(comment) < 1000 else b""
    copy.writestr(entry, text.encode(errors="replace"), ZIP_DEFLATED, compresslevel=1)
