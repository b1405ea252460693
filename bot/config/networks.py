"""The tables of networks and their channels."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from .fields import (
    Days,
    ExistingPath,
    IrcChannelName,
    MatrixRoomName,
    Mode,
    NetworkName,
    Nick,
    Port,
    Probability,
    RelativePath,
    Seconds,
    Table,
    like,
)

LOOPBACK = "127.0.0.1", "localhost"


class Manners(Table):
    """When the bot speaks. A channel's own table overrides [bot]."""

    mode: Mode = "inferred"
    threshold: Probability | None = None
    responders: list[str] | None = None
    newcomer_notice: bool = False

    def over(self, defaults: "Manners") -> "Manners":
        own = {
            key: getattr(self, key) for key in self.model_fields_set & Manners.model_fields.keys()
        }
        return defaults.model_copy(update=own) if own else defaults


class ChannelConfig(Manners):
    retention_days: Days | None = None


class IrcChannelConfig(ChannelConfig):
    key_env: str | None = None
    key_file: ExistingPath | None = None


class IrcConfig(Table):
    name: NetworkName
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
        return self.host, self.port or (6697 if self.tls else 6667)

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


class MatrixConfig(Table):
    name: NetworkName
    homeserver: Annotated[str, like(r"https?://\S+", "https://matrix.example.org")]
    user_id: Annotated[str, like(r"@[^\s:]+:\S+", "@rarm:example.org")]
    password_env: str | None = None
    password_file: ExistingPath | None = None
    token_env: str | None = None
    token_file: ExistingPath | None = None
    rooms: list[MatrixRoomName] = []
    room: dict[MatrixRoomName, ChannelConfig] = {}
    invites_from: list[Annotated[str, like(r"@\S+:\S+", "@alice:example.org")]] = []
    moderator_level: int = 50
    state_folder: RelativePath = Field(Path("matrix-state"), validate_default=True)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        ways = self.password_env, self.password_file, self.token_env, self.token_file
        if sum(map(bool, ways)) != 1:
            raise ValueError("set one of password_env, password_file, token_env and token_file")
        if stray := self.room.keys() - self.rooms:
            raise ValueError(f'room."{stray.pop()}" is not joined: add it to rooms')
        return self
