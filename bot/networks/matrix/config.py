"""The [[matrix]] table."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, model_validator

from rarm.bot.schema.fields import ExistingPath, RelativePath, like
from rarm.bot.schema.settings import ChannelConfig

from ..interface import NetworkConfig

MatrixRoomName = Annotated[str, like(r"#\S+:\S+|!\S+", "#help:example.org")]
UserId = Annotated[str, like(r"@\S+:\S+", "@alice:example.org")]


class MatrixConfig(NetworkConfig):
    homeserver: Annotated[str, like(r"https?://\S+", "https://matrix.example.org")] | None = None
    user_id: Annotated[str, like(r"@[^\s:]+:\S+", "@rarm:example.org")]
    password_env: str | None = None
    password_file: ExistingPath | None = None
    token_env: str | None = None
    token_file: ExistingPath | None = None
    rooms: list[MatrixRoomName] = []
    room: dict[MatrixRoomName, ChannelConfig] = {}
    via: list[Annotated[str, like(r"[\w.:\[\]-]+", "example.org")]] = []
    invites_from: list[UserId] = []
    relays: list[UserId] = []
    notices: bool = True
    moderator_level: int = 50
    state_folder: RelativePath = Field(Path("matrix-state"), validate_default=True)

    @property
    def url(self) -> str:
        """Of the homeserver, or of a domain that delegates to it."""
        server_name = self.user_id.partition(":")[2]
        host = re.sub(r":\d+$", "", server_name)
        return (self.homeserver or f"https://{host}").rstrip("/")

    @property
    def joins(self) -> Sequence[str]:
        return self.rooms

    @property
    def channel_tables(self) -> Mapping[str, ChannelConfig]:
        return self.room

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        ways = self.password_env, self.password_file, self.token_env, self.token_file
        if sum(map(bool, ways)) != 1:
            raise ValueError("set one of password_env, password_file, token_env and token_file")
        if stray := self.room.keys() - self.rooms:
            raise ValueError(f'room."{stray.pop()}" is not joined: add it to rooms')
        return self
