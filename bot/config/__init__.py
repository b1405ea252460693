"""The keys of bot.toml, each with its type and default. docs/configuration.md explains them."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator
from sqlalchemy import make_url
from sqlalchemy.exc import ArgumentError

from ..export import Format
from .fields import (
    Days,
    ExistingPath,
    Port,
    Probability,
    RelativePath,
    Seconds,
    Table,
    Url,
    beside_config,
    like,
)
from .networks import IrcConfig, Manners, MatrixConfig
from .toml_file import read_toml

FAQ = "faq"


class BotConfig(Manners):
    prefix: Annotated[str, like(r"\S{1,10}", "!")] = "!"
    contact: Annotated[str, like(r"[^\x00-\x1f]{0,100}", "alice on Libera.Chat")] = ""
    answers_per_minute: Annotated[int, Field(ge=1)] = 12
    max_exchanges: Annotated[int, Field(ge=1)] = 20
    stale_seconds: Seconds = 60

    @property
    def label(self) -> str:
        """What the bot says of itself in its real name or profile."""
        return f"bot run by {self.contact}" if self.contact else "bot"


class StoreConfig(Table):
    url: str = Field("sqlite:///rarm.db", validate_default=True, repr=False)
    retention_days: Days = 30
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
        path = beside_config(Path(url.database or ""), info)
        return url.set(database=str(path)).render_as_string()


class ModelConfig(Table):
    weights: ExistingPath | None = None
    encoder: RelativePath | None = None
    device: Literal["auto", "cpu", "cuda"] = "auto"
    hindsight_minutes: Annotated[float, Field(gt=0, le=1440)] = 10


class FaqConfig(Table):
    faq: ExistingPath = Path(__file__).parents[1] / "faq.toml"
    min_similarity: Probability = 0.62


class ResponderConfig(Table):
    kind: str
    url: Url | None = None
    model: str | None = None
    prompt: str | None = None
    token_env: str | None = None
    token_file: ExistingPath | None = None
    options: dict[str, Any] = {}
    timeout_seconds: Seconds = 20
    max_characters: Annotated[int, Field(ge=20, le=4000)] = 300

    @model_validator(mode="after")
    def _complete(self) -> Self:
        needed = {"openai": ["url", "model"], "webhook": ["url"]}.get(self.kind, [])
        if missing := [key for key in needed if not getattr(self, key)]:
            raise ValueError(f'kind = "{self.kind}" needs {" and ".join(missing)}: add it')
        return self


class ExportConfig(Table):
    folder: RelativePath = Field(Path("exports"), validate_default=True)
    url: Url | None = None
    format: Format = "html"
    daily: list[Format] = []
    pseudonymise: bool = False


class MonitoringConfig(Table):
    host: str = "127.0.0.1"
    port: Port | None = None


class Config(Table):
    bot: BotConfig = BotConfig()
    store: StoreConfig = Field({}, validate_default=True)
    model: ModelConfig = ModelConfig()
    responder: FaqConfig = FaqConfig()
    responders: dict[str, ResponderConfig] = {}
    export: ExportConfig = Field({}, validate_default=True)
    monitoring: MonitoringConfig = MonitoringConfig()
    irc: list[IrcConfig] = []
    matrix: list[MatrixConfig] = []

    @property
    def networks(self) -> list[IrcConfig | MatrixConfig]:
        return [*self.irc, *self.matrix]

    @model_validator(mode="after")
    def _distinct_names(self) -> Self:
        names = [network.name for network in self.networks]
        if twice := {name for name in names if names.count(name) > 1}:
            raise ValueError(f'name: two networks are called "{twice.pop()}": rename one')
        return self

    @model_validator(mode="after")
    def _known_responders(self) -> Self:
        if FAQ in self.responders:
            raise ValueError(f"responders.{FAQ}: that name is the FAQ file's: choose another")
        tables: list[Manners] = [self.bot]
        tables += [channel for irc in self.irc for channel in irc.channel.values()]
        tables += [room for matrix in self.matrix for room in matrix.room.values()]
        named = {name for table in tables for name in table.responders or ()}
        if unknown := sorted(named - {FAQ, *self.responders}):
            raise ValueError(f"responders: {unknown[0]} is unknown: add [responders.{unknown[0]}]")
        return self


def read_config(path: Path) -> Config:
    return read_toml(path, Config)
