"""When the bot speaks and what it answers from: everywhere, and in one channel."""

from typing import Annotated, Literal

from pydantic import Field

from .fields import Days, ExistingPath, FolderOrSite, Probability, Seconds, Table, Url, like

Mode = Literal["inferred", "named", "observe"]


class ChannelSettings(Table):
    mode: Mode = "inferred"
    threshold: Probability | None = None
    responders: list[str] | None = None
    newcomer_notice: bool = False


class BotConfig(ChannelSettings):
    prefix: Annotated[str, like(r"\S{1,10}", "!")] = "!"
    contact: Annotated[str, like(r"[^\x00-\x1f]{0,100}", "alice on Libera.Chat")] = ""
    answers_per_minute: Annotated[int, Field(ge=1)] = 12
    max_exchanges: Annotated[int, Field(ge=1)] = 20
    stale_seconds: Seconds = 60

    @property
    def label(self) -> str:
        """What the bot says of itself in its real name or profile."""
        return f"bot run by {self.contact}" if self.contact else "bot"


class Sources(Table):
    """Where answers come from."""

    faq: ExistingPath | None = None
    docs: FolderOrSite | None = None
    docs_url: (
        Annotated[Url, like(r"(?:[^{}]|\{page\})*", "https://example.org/{page}.html")] | None
    ) = None


class ChannelConfig(ChannelSettings, Sources):
    retention_days: Days | None = None

    def over(self, bot: BotConfig) -> BotConfig:
        """[bot], with the settings that this table sets."""
        own = {
            key: getattr(self, key)
            for key in self.model_fields_set & set(ChannelSettings.model_fields)
        }
        return bot.model_copy(update=own) if own else bot
