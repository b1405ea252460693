"""The [[irc]] table."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from rarm.bot.schema.fields import ExistingPath, Port, Seconds, like
from rarm.bot.schema.settings import ChannelConfig

from ..interface import NetworkConfig

PLAIN_PORT = 6667
TLS_PORT = 6697
LOOPBACK = "127.0.0.1", "localhost"
NICK_RULE = ", with a letter first, and then up to 49 letters, digits or any of -_[]\\^`{|}"
Nick = Annotated[str, like(r"[A-Za-z\[-`{-}][\w\[-`{-}-]{0,49}", "rarm", NICK_RULE)]
IrcChannelName = Annotated[str, like(r"[#&][^\s,\x00-\x1f]{0,99}", "#help")]


class IrcChannelConfig(ChannelConfig):
    key_env: str | None = None
    key_file: ExistingPath | None = None


class IrcConfig(NetworkConfig):
    host: Annotated[
        str, like(r"[\w.-]+|[0-9a-fA-F]*:[0-9a-fA-F]*:[0-9a-fA-F:.]*", "irc.libera.chat")
    ]
    port: Port | None = None
    tls: bool = True
    ca_file: ExistingPath | None = None
    nick: Nick = "rarm"
    channels: list[IrcChannelName] = []
    channel: dict[IrcChannelName, IrcChannelConfig] = {}
    password_env: str | None = None
    password_file: ExistingPath | None = None
    sasl: Literal["plain", "external"] | None = None
    sasl_account: str | None = None
    sasl_password_env: str | None = None
    sasl_password_file: ExistingPath | None = None
    certificate_file: ExistingPath | None = None
    moderators: list[str] = []
    relays: list[Nick] = []
    fallback_encoding: str = "latin-1"
    send_seconds: Annotated[float, Field(ge=0, le=60)] = 2
    ping_seconds: Seconds = 90
    start_server: bool = False

    @property
    def address(self) -> tuple[str, int]:
        return self.host, self.port or (TLS_PORT if self.tls else PLAIN_PORT)

    @property
    def joins(self) -> Sequence[str]:
        return self.channels

    @property
    def channel_tables(self) -> Mapping[str, ChannelConfig]:
        return self.channel

    def own_server(self, announce: bool = True) -> AbstractContextManager[object]:
        from .server import local_server

        channels = self.channels if announce else ()
        return local_server(self.address[1], channels) if self.start_server else nullcontext()

    @field_validator("fallback_encoding")
    @classmethod
    def _known_encoding(cls, name: str) -> str:
        try:
            b"a".decode(name, "replace")
        except (LookupError, UnicodeError):
            raise ValueError(f'{name!r} is no text encoding: write it like "cp1251"') from None
        return name

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        has_password = bool(self.sasl_password_env or self.sasl_password_file)
        if (self.sasl == "plain") != has_password:
            raise ValueError('set sasl = "plain" together with sasl_password_env or _file')
        if self.sasl == "external" and not (self.certificate_file and self.tls):
            raise ValueError('sasl = "external" needs certificate_file and tls = true')
        if self.start_server and (self.tls or self.host not in LOOPBACK):
            raise ValueError('start_server needs host = "127.0.0.1" and tls = false')
        if stray := {name.lower() for name in self.channel} - set(map(str.lower, self.channels)):
            raise ValueError(f'channel."{stray.pop()}" is not joined: add it to channels')
        return self
