"""A first config, from a few answers. Each is held to the config's own rules as it is given."""

import json
import os
import re
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from jinja2 import Environment, FileSystemLoader
from pydantic import BaseModel, ValidationError

from rarm.chat.errors import RarmError

from ..networks.irc.config import PLAIN_PORT, TLS_PORT, IrcConfig
from ..networks.matrix.config import MatrixConfig
from ..schema.fields import home_expanded, site_address

ASSETS = Path(__file__).with_name("assets")
STARTER_FAQ = ASSETS / "faq.toml"
NETWORKS = "irc.libera.chat, irc://HOST:PORT without TLS, @mybot:example.org, or local"
MATRIX_LOGIN = {"password_env": "RARM_MATRIX_PASSWORD"}
LOCAL = {
    "name": "local",
    "host": "127.0.0.1",
    "port": PLAIN_PORT,
    "tls": False,
    "start_server": True,
}


@dataclass
class Draft:
    """`keys` is the network's table. A method that raises RarmError has changed nothing."""

    folder: Path
    kind: str = "irc"
    keys: dict[str, Any] = field(default_factory=dict)
    docs: str | None = None

    def set_network(self, address: str) -> None:
        self.kind, self.keys = _network(address)

    def set_nick(self, nick: str) -> None:
        self._add({"user_id" if self.kind == "matrix" else "nick": nick})

    def set_channels(self, names: str) -> None:
        listed = list(dict.fromkeys(names.replace(",", " ").split()))
        if not listed:
            raise RarmError("name at least one")
        self._add({"rooms" if self.kind == "matrix" else "channels": listed})

    def set_docs(self, source: str) -> None:
        """A relative path is given from the working folder, and written from the config's."""
        if "://" in source:
            try:
                self.docs = site_address(source)
            except ValueError as error:
                raise RarmError(str(error)) from None
        elif source:
            path = home_expanded(source)
            if not path.is_dir():
                raise RarmError(f"{path} is no folder: give one, or a site's address")
            if not path.is_absolute():
                path = Path(os.path.relpath(path.resolve(), self.folder.resolve()))
            self.docs = path.as_posix()

    def as_toml(self) -> str:
        templates = Environment(loader=FileSystemLoader(ASSETS), trim_blocks=True)
        templates.filters["toml"] = partial(json.dumps, ensure_ascii=False)
        return templates.get_template("bot.toml.jinja").render(vars(self))

    def _add(self, keys: dict[str, Any]) -> None:
        self.keys = _checked(MatrixConfig if self.kind == "matrix" else IrcConfig, self.keys | keys)


def _network(address: str) -> tuple[str, dict[str, Any]]:
    if address.lower() == "local":
        return "irc", LOCAL
    if address.startswith("@"):
        name = _name(address.partition(":")[2]) or "matrix"
        return "matrix", _checked(MatrixConfig, {"name": name, "user_id": address} | MATRIX_LOGIN)
    unknown = RarmError(f"{address!r} is no network: write it like {NETWORKS}")
    try:
        url = urlsplit(address if "://" in address else f"//{address}")
        host = url.hostname
        port = url.port
    except ValueError:
        raise unknown from None
    if not host or url.username is not None or url.query or url.fragment:
        raise unknown
    keys: dict[str, Any] = {"name": _name(host)}
    if url.scheme in ("http", "https"):
        keys |= {"homeserver": url.geturl().rstrip("/")} | MATRIX_LOGIN
        return "matrix", _checked(MatrixConfig, keys)
    tls = {"ircs": True, "irc": port == TLS_PORT, "": port != PLAIN_PORT}.get(url.scheme)
    if tls is None or url.path.strip("/"):
        raise unknown
    usual = TLS_PORT if tls else PLAIN_PORT
    keys |= {"host": host, "port": usual if port is None else port, "tls": tls}
    return "irc", _checked(IrcConfig, keys)


def _name(host: str) -> str:
    return re.sub(r"[^\w.-]", "-", host)


def _checked(table: type[BaseModel], keys: dict[str, Any]) -> dict[str, Any]:
    """A missing key is no mistake, as a later answer may give it."""
    try:
        table.model_validate(keys)
    except ValidationError as error:
        for mistake in error.errors():
            if mistake["type"] != "missing":
                words = mistake["msg"].removeprefix("Value error, ")
                raise RarmError(re.sub("^Input", f"the {mistake['loc'][0]}", words)) from None
    return keys
