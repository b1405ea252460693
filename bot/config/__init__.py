"""The keys of bot.toml, each with its type and default. docs/configuration.md explains them."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator
from sqlalchemy import make_url
from sqlalchemy.exc import ArgumentError

from ..networks.kinds import NetworkTables
from ..schema.fields import (
    Days,
    ExistingPath,
    Port,
    RelativePath,
    Seconds,
    Table,
    Url,
    beside_config,
)
from ..schema.settings import BotConfig, ChannelConfig, ChannelSettings, Sources
from ..schema.toml_file import read_toml
from ..values import Format

FAQ = "faq"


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
    second_opinion: str | None = None


class FaqConfig(Sources):
    encoder: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _refuse_removed(cls, table: Any) -> Any:
        if isinstance(table, dict) and "min_similarity" in table:
            raise ValueError("min_similarity was removed: to upgrade, delete that line")
        return table

    @field_validator("encoder")
    @classmethod
    def _locate(cls, name: str, info: ValidationInfo) -> str:
        """A folder if there is one of that name, and otherwise a model on the hub."""
        folder = beside_config(Path(name), info)
        return str(folder) if folder.is_dir() else name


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


class Config(NetworkTables):
    bot: BotConfig = BotConfig()
    store: StoreConfig = Field({}, validate_default=True)
    model: ModelConfig = ModelConfig()
    responder: FaqConfig = FaqConfig()
    responders: dict[str, ResponderConfig] = {}
    export: ExportConfig = Field({}, validate_default=True)
    monitoring: MonitoringConfig = MonitoringConfig()

    @property
    def channel_tables(self) -> list[ChannelConfig]:
        return [own for network in self.networks for own in network.channel_tables.values()]

    def responders_in(self, channel: ChannelConfig) -> list[str]:
        chosen = channel.over(self.bot).responders
        return [FAQ, *self.responders] if chosen is None else chosen

    def sources_in(self, channel: ChannelConfig) -> Sources:
        """The general docs_url does not apply to a channel that has docs of its own."""
        general = self.responder
        return Sources.model_construct(
            faq=channel.faq or general.faq,
            docs=channel.docs or general.docs,
            docs_url=channel.docs_url or (None if channel.docs else general.docs_url),
        )

    @model_validator(mode="after")
    def _known_responders(self) -> Self:
        if FAQ in self.responders:
            raise ValueError(f"responders.{FAQ}: that name is the FAQ file's: choose another")
        tables: list[ChannelSettings] = [self.bot, *self.channel_tables]
        named = {name for table in tables for name in table.responders or ()}
        if unknown := sorted(named - {FAQ, *self.responders}):
            raise ValueError(f"responders: {unknown[0]} is unknown: add [responders.{unknown[0]}]")
        return self

    @model_validator(mode="after")
    def _known_second_opinion(self) -> Self:
        name = self.model.second_opinion
        usable = [own for own, table in self.responders.items() if table.kind == "openai"]
        if name is not None and name not in usable:
            raise ValueError(
                f'model.second_opinion: "{name}" is no openai responder: '
                'name a [responders.NAME] that has kind = "openai"'
            )
        return self


def read_config(path: Path) -> Config:
    return read_toml(path, Config)
