"""The keys of bot.toml, each with its type and default. docs/configuration.md explains them."""

import os
import re
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    ValidationInfo,
    field_validator,
    model_validator,
)
from sqlalchemy import make_url
from sqlalchemy.exc import ArgumentError

from rarm.model import RarmError

LOOPBACK = "127.0.0.1", "localhost"


def _beside_config(path: Path, info: ValidationInfo) -> Path:
    folder: Path = (info.context or {}).get("folder", Path())
    return folder / path.expanduser()


def _existing(path: Path) -> Path:
    if not path.exists():
        raise ValueError(f"{path} does not exist: give a path relative to the config file")
    return path


def _like(pattern: str, example: str) -> AfterValidator:
    def check(value: str) -> str:
        if not re.fullmatch(pattern, value):
            raise ValueError(f'{value!r} is not valid: write it like "{example}"')
        return value

    return AfterValidator(check)


RelativePath = Annotated[Path, AfterValidator(_beside_config)]
ExistingPath = Annotated[RelativePath, AfterValidator(_existing)]
Probability = Annotated[float, Field(ge=0, le=1)]
Seconds = Annotated[float, Field(gt=0, le=86400)]
Mode = Literal["inferred", "named", "observe"]
NetworkName = Annotated[str, _like(r"[\w.-]+", "libera")]
Nick = Annotated[str, _like(r"[A-Za-z\[-`{-}][\w\[-`{-}-]{0,49}", "rarm")]
IrcChannelName = Annotated[str, _like(r"[#&][^\s,\x00-\x1f]{0,99}", "#help")]
MatrixRoomName = Annotated[str, _like(r"#\S+:\S+|!\S+", "#help:example.org")]


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    def secret(self, name: str) -> str | None:
        """The secret that the key NAME_env or NAME_file points to."""
        variable, path = getattr(self, f"{name}_env"), getattr(self, f"{name}_file")
        if not variable and not path:
            return None
        try:
            secret: str = os.environ.get(variable, "") if variable else path.read_text("utf-8")
        except (OSError, UnicodeError):
            raise RarmError(f"{name}_file: cannot read {path}: make it readable UTF-8") from None
        secret = secret.rstrip("\r\n")
        if not secret or not secret.isprintable():
            source = f"{name}_env: the variable {variable}" if variable else f"{name}_file: {path}"
            raise RarmError(f"{source} is empty or not one line: put the secret in it")
        return secret


class StoreConfig(Table):
    url: str = Field("sqlite:///rarm.db", validate_default=True, repr=False)
    retention_days: Annotated[float, Field(gt=0, le=36500)] = 30
    password_env: str | None = None
    password_file: ExistingPath | None = None

    @field_validator("url")
    @classmethod
    def _locate(cls, text: str, info: ValidationInfo) -> str:
        try:
            url = make_url(text)
        except (ArgumentError, ValueError):
            raise ValueError('not a database URL: write it like "sqlite:///rarm.db"') from None
        if url.get_backend_name() == "postgresql":
            return text
        if url.get_backend_name() != "sqlite" or url.database in (None, "", ":memory:"):
            raise ValueError('give a file, like "sqlite:///rarm.db", or a postgresql:// URL')
        path = _beside_config(Path(url.database or ""), info)
        return url.set(database=str(path)).render_as_string()


class ModelConfig(Table):
    weights: ExistingPath | None = None
    encoder: RelativePath | None = None
    device: Literal["auto", "cpu", "cuda"] = "auto"


class ResponderConfig(Table):
    faq: ExistingPath = Path(__file__).with_name("faq.toml")
    min_similarity: Probability = 0.62


class Manners(Table):
    """When the bot speaks. A channel's own table overrides [bot]."""

    mode: Mode = "inferred"
    threshold: Probability | None = None

    def over(self, defaults: "Manners") -> "Manners":
        return defaults.model_copy(update=self.model_dump(exclude_unset=True))


class BotConfig(Manners):
    prefix: Annotated[str, _like(r"\S{1,10}", "!")] = "!"
    contact: Annotated[str, _like(r"[^\x00-\x1f]{0,100}", "alice on Libera.Chat")] = ""
    answers_per_minute: Annotated[int, Field(ge=1)] = 12
    max_exchanges: Annotated[int, Field(ge=1)] = 20
    stale_seconds: Seconds = 60

    @property
    def label(self) -> str:
        """What the bot says of itself in its real name or profile."""
        return f"bot run by {self.contact}" if self.contact else "bot"


class IrcChannelConfig(Manners):
    key_env: str | None = None
    key_file: ExistingPath | None = None


class IrcConfig(Table):
    name: NetworkName
    host: Annotated[
        str, _like(r"[\w.-]+|[0-9a-fA-F]*:[0-9a-fA-F]*:[0-9a-fA-F:.]*", "irc.libera.chat")
    ]
    port: Annotated[int, Field(ge=1, le=65535)] | None = None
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
    homeserver: Annotated[str, _like(r"https?://\S+", "https://matrix.example.org")]
    user_id: Annotated[str, _like(r"@[^\s:]+:\S+", "@rarm:example.org")]
    password_env: str | None = None
    password_file: ExistingPath | None = None
    token_env: str | None = None
    token_file: ExistingPath | None = None
    rooms: list[MatrixRoomName] = []
    room: dict[MatrixRoomName, Manners] = {}
    invites_from: list[Annotated[str, _like(r"@\S+:\S+", "@alice:example.org")]] = []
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


class Config(Table):
    bot: BotConfig = BotConfig()
    store: StoreConfig = Field({}, validate_default=True)  # type: ignore[assignment]
    model: ModelConfig = ModelConfig()
    responder: ResponderConfig = ResponderConfig()
    irc: list[IrcConfig] = []
    matrix: list[MatrixConfig] = []

    @model_validator(mode="after")
    def _distinct_names(self) -> Self:
        names = [network.name for network in self.irc] + [network.name for network in self.matrix]
        if twice := {name for name in names if names.count(name) > 1}:
            raise ValueError(f'name: two networks are called "{twice.pop()}": rename one')
        return self
