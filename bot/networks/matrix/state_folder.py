"""Keeps the device's id, tokens and keys, in a folder that only the bot's user can read."""

import json
import re
import secrets
from contextlib import suppress
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from rarm.chat.errors import RarmError
from rarm.chat.files import replacing

SIGNING_KEYS = "master", "self_signing", "user_signing"


class StateFolder:
    def __init__(self, path: Path, user_id: str) -> None:
        self.path = path
        self.device: dict[str, str] = {}
        self._user_id = user_id
        self._device_file = path / "device.json"

    def load_device(self) -> None:
        self.path.mkdir(parents=True, exist_ok=True)
        self.path.chmod(0o700)
        if not self._device_file.exists():
            self.replace_device()
        self.device = _read(self._device_file, "user_id", "device_id", "pickle_key")
        if self.device["user_id"] != self._user_id:
            raise RarmError(f"{self.path} is another account's: give this network another name")

    def save_device(self, device: dict[str, str]) -> None:
        _write(self._device_file, device)
        self.device = device

    def replace_device(self) -> None:
        device_id = secrets.token_hex(5).upper()
        key = secrets.token_urlsafe()
        self.save_device({"user_id": self._user_id, "device_id": device_id, "pickle_key": key})

    def signing_seeds(self) -> dict[str, bytes]:
        """The seeds of the cross-signing keys, which outlive any one device."""
        path = self.path / "cross-signing.json"
        if not path.exists():
            _write(path, {usage: secrets.token_hex(32) for usage in SIGNING_KEYS})
        seeds = _read(path, *SIGNING_KEYS)
        if not all(re.fullmatch("[0-9a-f]{64}", seed) for seed in seeds.values()):
            raise RarmError(f"{path} is damaged: restore it, or delete it")
        return {usage: bytes.fromhex(seeds[usage]) for usage in SIGNING_KEYS}


def _read(path: Path, *required: str) -> dict[str, str]:
    with suppress(ValidationError):
        fields = TypeAdapter(dict[str, str]).validate_json(path.read_bytes())
        if fields.keys() >= set(required):
            return fields
    raise RarmError(f"{path} is damaged: restore it, or delete its folder")


def _write(path: Path, fields: dict[str, str]) -> None:
    with replacing(path) as partial:
        partial.touch(mode=0o600)
        partial.write_text(json.dumps(fields))
