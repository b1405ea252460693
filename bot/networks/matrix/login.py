"""Logs in to a homeserver, as the same device every time."""

import json
import secrets
from contextlib import suppress
from typing import Any

from nio import AsyncClient, AsyncClientConfig, ErrorResponse, LocalProtocolError
from pydantic import TypeAdapter, ValidationError

from rarm.model import RarmError
from rarm.model.files import replacing

from .config import MatrixConfig

REFUSALS = "M_FORBIDDEN", "M_UNKNOWN_TOKEN", "M_MISSING_TOKEN", "M_USER_DEACTIVATED"


class RequestError(ConnectionError):
    """The homeserver answered with an error. nio returns these, and does not raise them."""

    def __init__(self, response: ErrorResponse) -> None:
        self.code = response.status_code
        self.status: int = getattr(response.transport_response, "status", 0)
        self.wait_seconds = (response.retry_after_ms or 0) / 1000
        super().__init__(f"{response.message} ({self.code or self.status})")

    @property
    def is_final(self) -> bool:
        """Whether the same request would only fail again."""
        return self.status in (400, 403, 404, 413)


def checked(response: Any) -> Any:
    if isinstance(response, ErrorResponse):
        raise RequestError(response)
    return response


class Account:
    """The device's id, token and keys live in a folder that only the bot's user can read."""

    def __init__(self, config: MatrixConfig) -> None:
        self.config = config
        self._password, self._token = config.secret("password"), config.secret("token")
        self.folder = config.state_folder / config.name
        self._path = self.folder / "device.json"

    def client(self) -> AsyncClient:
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
        homeserver, device_id = self.config.homeserver.rstrip("/"), self._device["device_id"]
        return AsyncClient(homeserver, self.config.user_id, device_id, str(self.folder), settings)

    async def log_in(self, client: AsyncClient) -> None:
        """Raises RarmError if the credentials are refused."""
        try:
            if token := self._token or self._device.get("token"):
                await self._resume(client, token)
                return
        except RequestError as error:
            if error.code not in REFUSALS:
                raise
            if self._token:
                raise RarmError(
                    f"the token was refused: {error}: check token_env or token_file"
                ) from None
            # Logging a device out deletes its keys on the server, so it starts again as a new one.
            self._save(self._new_device())
            raise ConnectionError("the bot's device was logged out") from None
        try:
            checked(await client.login(self._password, device_name="rarm-bot"))
        except RequestError as error:
            if error.code not in REFUSALS:
                raise
            raise RarmError(
                f"the login was refused: {error}: check user_id and the password"
            ) from None
        self._save(self._device | {"token": client.access_token})

    async def tend_keys(self, client: AsyncClient) -> None:
        """What nio's `sync_forever` does for encryption between syncs."""
        try:
            if client.should_upload_keys:
                checked(await client.keys_upload())
        except RequestError as error:
            if not error.is_final:
                raise
            if self._token and not client.olm_account_shared:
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

    async def _resume(self, client: AsyncClient, token: str) -> None:
        client.access_token = token
        owner = checked(await client.whoami())
        if owner.user_id != self.config.user_id or not owner.device_id:
            raise RarmError(
                f"the token is not that of a device of {self.config.user_id}: check user_id"
            )
        client.restore_login(owner.user_id, owner.device_id, token)

    def _read(self) -> dict[str, str]:
        if not self._path.exists():
            self._save(self._new_device())
        try:
            device = TypeAdapter(dict[str, str]).validate_json(self._path.read_bytes())
        except ValidationError:
            device = {}
        if not device.keys() >= {"user_id", "device_id", "pickle_key"}:
            raise RarmError(f"{self._path} is damaged: restore it, or delete its folder")
        if device["user_id"] != self.config.user_id:
            raise RarmError(f"{self.folder} is another account's: give this network another name")
        return device

    def _new_device(self) -> dict[str, str]:
        device_id, key = secrets.token_hex(5).upper(), secrets.token_urlsafe()
        return {"user_id": self.config.user_id, "device_id": device_id, "pickle_key": key}

    def _save(self, device: dict[str, str]) -> None:
        with replacing(self._path) as partial:
            partial.touch(mode=0o600)
            partial.write_text(json.dumps(device))
        self._device = device
