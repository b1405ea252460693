"""Logs in to a homeserver, as the same device every time."""

import json
import re
import secrets
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from nio import AsyncClientConfig, LocalProtocolError
from pydantic import TypeAdapter, ValidationError

from rarm.chat.errors import RarmError
from rarm.chat.files import replacing
from rarm.chat.logs.matrix_events import at

from .client import Client, Json
from .config import MatrixConfig
from .discovery import find_homeserver
from .errors import RequestError, checked

REFUSALS = "M_FORBIDDEN", "M_UNKNOWN_TOKEN", "M_MISSING_TOKEN", "M_USER_DEACTIVATED"
SIGNING_KEYS = "master", "self_signing", "user_signing"


class Account:
    """The device's id, tokens and keys live in a folder that only the bot's user can read."""

    def __init__(self, config: MatrixConfig) -> None:
        self.config = config
        self._password = config.secret("password")
        self._given = config.secret("token")
        self.folder = config.state_folder / config.name
        self._path = self.folder / "device.json"

    def client(self) -> Client:
        self.folder.mkdir(parents=True, exist_ok=True)
        self.folder.chmod(0o700)
        self._device = self._read()
        # Retries are ours: nio's own go on for ever, and in silence.
        settings = AsyncClientConfig(
            encryption_enabled=True,
            pickle_key=self._device["pickle_key"],
            max_limit_exceeded=0,
            max_timeouts=0,
        )
        return Client(
            self._renew,
            homeserver=self.config.url,
            user=self.config.user_id,
            device_id=self._device["device_id"],
            store_path=str(self.folder),
            config=settings,
        )

    async def log_in(self, client: Client) -> None:
        """Raises RarmError if the credentials are refused."""
        client.homeserver = await find_homeserver(self.config.url)
        if not (token := self._tokens().get("token")):
            if self._given:
                raise RarmError("the token starts with a space: check token_env or token_file")
            await self._use_password(client)
            return
        client.access_token = token
        try:
            owner = checked(await client.whoami())
        except RequestError as error:
            if error.code not in REFUSALS or error.code == "M_UNKNOWN_TOKEN":  # `_renew` judges it
                raise
            raise RarmError(f"the token was refused: {error}: check the account") from None
        if owner.user_id != self.config.user_id or not owner.device_id:
            raise RarmError(
                f"the token is not that of a device of {self.config.user_id}: check user_id"
            )
        client.restore_login(owner.user_id, owner.device_id, client.access_token)

    def seeds(self) -> dict[str, bytes]:
        """Of the cross-signing keys, which outlive any one device."""
        path = self.folder / "cross-signing.json"
        if not path.exists():
            _write(path, {usage: secrets.token_hex(32) for usage in SIGNING_KEYS})
        seeds = _read(path, *SIGNING_KEYS)
        if not all(re.fullmatch("[0-9a-f]{64}", seed) for seed in seeds.values()):
            raise RarmError(f"{path} is damaged: restore it, or delete it")
        return {usage: bytes.fromhex(seeds[usage]) for usage in SIGNING_KEYS}

    async def tend_keys(self, client: Client) -> None:
        """What nio's `sync_forever` does for encryption between syncs."""
        try:
            if client.should_upload_keys:
                checked(await client.keys_upload())
        except RequestError as error:
            if not error.is_final:
                raise
            if self._given and not client.olm_account_shared:
                raise RarmError(
                    "the token's device has another client's keys: use a token from a fresh login"
                ) from None
            # A crash during an upload left these keys' ids taken. The next keys get new ids.
            client.olm.account.mark_keys_as_published()
        with suppress(LocalProtocolError):  # a send has done it meanwhile
            if client.should_query_keys:
                await client.keys_query()
            if client.should_claim_keys:
                await client.keys_claim(client.get_users_for_key_claiming())
        await client.send_to_device_messages()

    async def _renew(self, client: Client, soft_logout: bool) -> None:
        """Replace a refused access token, and stay the same device."""
        # `rarm-bot check` may have renewed it, or the operator may have given another.
        given = self._given
        self._given = self.config.secret("token")
        self._device = self._read()
        if self._given != given and client.store:
            owner = await client.request("account/whoami", token=self._tokens()["token"])
            if at(owner, "device_id") != client.device_id:
                raise ConnectionError("the token has changed")
        if not self._given and client.device_id != self._device["device_id"]:
            raise ConnectionError("the bot's device was logged out")

        tokens = self._tokens()
        if await self._refresh(client, tokens.get("refresh_token")):
            return
        if not self._given:
            await self._use_password(client)
        elif tokens["token"] != client.access_token:
            client.access_token = tokens["token"]
        elif soft_logout and self.config.token_file:
            raise ConnectionError("the token has expired: put a new one in token_file")
        else:
            raise RarmError("the token was refused: check token_env or token_file")

    async def _refresh(self, client: Client, refresh_token: str | None) -> bool:
        if not refresh_token:
            return False
        request = {"refresh_token": refresh_token}
        try:
            granted = checked(await client.request("refresh", request))
        except RequestError as error:
            if error.is_final or error.code in REFUSALS:
                return False
            raise
        self._keep(client, request | granted)  # the server need not replace the refresh token
        return True

    async def _use_password(self, client: Client) -> None:
        request = {
            "type": "m.login.password",
            "identifier": {"type": "m.id.user", "user": self.config.user_id},
            "password": self._password,
            "device_id": client.device_id,
            "initial_device_display_name": "rarm-bot",
            "refresh_token": True,
        }
        try:
            granted = checked(await client.request("login", request))
        except RequestError as error:
            if error.code not in REFUSALS:
                raise
            raise RarmError(
                f"the login was refused: {error}: check user_id and the password"
            ) from None
        client.restore_login(granted["user_id"], granted["device_id"], granted["access_token"])
        if client.olm_account_shared:
            known = checked(await client.own_keys())
            # Logging a device out deletes its keys on the server, so it starts again as a new one.
            if not at(known, "device_keys", client.user_id, client.device_id):
                self._save(self._new_device())
                await client.request("logout", {}, client.access_token)
                raise ConnectionError("the bot's device was logged out")
        self._keep(client, granted)

    @property
    def _origin(self) -> str:
        """Names the configured token that the saved ones descend from. Empty for a password."""
        return sha256(self._given.encode()).hexdigest() if self._given else ""

    def _tokens(self) -> dict[str, str]:
        if self._device.get("origin", "") == self._origin:
            return self._device
        token, _, refresh_token = (self._given or "").partition(" ")
        return {"token": token, "refresh_token": refresh_token.strip()}

    def _keep(self, client: Client, granted: Json) -> None:
        """Saved first, as using the new token ends the old ones."""
        tokens = {
            "token": granted["access_token"],
            "refresh_token": granted.get("refresh_token") or "",
        }
        self._save(self._device | tokens | {"origin": self._origin})
        client.access_token = tokens["token"]

    def _read(self) -> dict[str, str]:
        if not self._path.exists():
            self._save(self._new_device())
        device = _read(self._path, "user_id", "device_id", "pickle_key")
        if device["user_id"] != self.config.user_id:
            raise RarmError(f"{self.folder} is another account's: give this network another name")
        return device

    def _new_device(self) -> dict[str, str]:
        device_id = secrets.token_hex(5).upper()
        key = secrets.token_urlsafe()
        return {"user_id": self.config.user_id, "device_id": device_id, "pickle_key": key}

    def _save(self, device: dict[str, str]) -> None:
        _write(self._path, device)
        self._device = device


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
