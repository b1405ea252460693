"""Logs in to a homeserver, as the same device every time."""

from contextlib import suppress
from hashlib import sha256

from nio import AsyncClientConfig, LocalProtocolError

from rarm.chat.errors import RarmError
from rarm.chat.logs.matrix_events import at

from .client import Client
from .config import MatrixConfig
from .discovery import find_homeserver
from .encryption import Json
from .errors import RequestError, checked
from .state_folder import StateFolder

REFUSALS = "M_FORBIDDEN", "M_UNKNOWN_TOKEN", "M_MISSING_TOKEN", "M_USER_DEACTIVATED"


class Account:
    def __init__(self, config: MatrixConfig) -> None:
        self.config = config
        self.state = StateFolder(config.state_folder / config.name, config.user_id)
        self._password = config.secret("password")
        self._given_token = config.secret("token")

    def client(self) -> Client:
        self.state.load_device()
        # Retries are ours: nio's own go on for ever, and in silence.
        settings = AsyncClientConfig(
            encryption_enabled=True,
            pickle_key=self.state.device["pickle_key"],
            max_limit_exceeded=0,
            max_timeouts=0,
        )
        return Client(
            self._renew,
            homeserver=self.config.url,
            user=self.config.user_id,
            device_id=self.state.device["device_id"],
            store_path=str(self.state.path),
            config=settings,
        )

    async def log_in(self, client: Client) -> None:
        """Raises RarmError if the credentials are refused."""
        client.homeserver = await find_homeserver(self.config.url)
        if not (token := self._tokens().get("token")):
            if self._given_token:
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

    async def maintain_keys(self, client: Client) -> None:
        """What nio's `sync_forever` does for encryption between syncs."""
        try:
            if client.should_upload_keys:
                checked(await client.keys_upload())
        except RequestError as error:
            if not error.is_final:
                raise
            if self._given_token and not client.olm_account_shared:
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
        earlier = self._given_token
        self._given_token = self.config.secret("token")
        self.state.load_device()
        if self._given_token != earlier and client.store:
            owner = await client.request("account/whoami", token=self._tokens()["token"])
            if at(owner, "device_id") != client.device_id:
                raise ConnectionError("the token has changed")
        if not self._given_token and client.device_id != self.state.device["device_id"]:
            raise ConnectionError("the bot's device was logged out")

        tokens = self._tokens()
        if await self._refresh(client, tokens.get("refresh_token")):
            return
        if not self._given_token:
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
            known = await client.own_keys()
            # Logging a device out deletes its keys on the server, so it starts again as a new one.
            if not at(known, "device_keys", client.user_id, client.device_id):
                self.state.replace_device()
                await client.request("logout", {}, client.access_token)
                raise ConnectionError("the bot's device was logged out")
        self._keep(client, granted)

    @property
    def _origin(self) -> str:
        """Names the configured token that the saved ones descend from. Empty for a password."""
        return sha256(self._given_token.encode()).hexdigest() if self._given_token else ""

    def _tokens(self) -> dict[str, str]:
        """The saved tokens, unless the operator has configured another since."""
        if self.state.device.get("origin", "") == self._origin:
            return self.state.device
        token, _, refresh_token = (self._given_token or "").partition(" ")
        return {"token": token, "refresh_token": refresh_token.strip()}

    def _keep(self, client: Client, granted: Json) -> None:
        """The new tokens are saved before they are used, as their first use ends the old ones."""
        token = granted["access_token"]
        tokens = {"token": token, "refresh_token": granted.get("refresh_token") or ""}
        self.state.save_device(self.state.device | tokens | {"origin": self._origin})
        client.access_token = token
