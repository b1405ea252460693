"""Cross-signs the bot's device, so that other clients trust it with their keys."""

import logging
from base64 import b64encode

from Crypto.Signature import eddsa
from nio import Api

from rarm.chat.logs.matrix_events import at

from .client import Client
from .encryption import Json
from .errors import RequestError, checked
from .state_folder import StateFolder

logger = logging.getLogger(__name__)


class SigningKey:
    def __init__(self, user_id: str, usage: str, seed: bytes) -> None:
        self._user_id = user_id
        self._key = eddsa.import_private_key(seed)
        public = _base64(self._key.public_key().export_key(format="raw"))
        self.id = f"ed25519:{public}"
        self.published = {"user_id": user_id, "usage": [usage], "keys": {self.id: public}}

    def sign(self, thing: Json) -> Json:
        bare = {key: value for key, value in thing.items() if key not in ("signatures", "unsigned")}
        signature = eddsa.new(self._key, "rfc8032").sign(Api.to_canonical_json(bare).encode())
        return bare | {"signatures": {self._user_id: {self.id: _base64(signature)}}}


async def cross_sign(client: Client, state: StateFolder, network: str) -> None:
    """The bot works without it, so a refusal is only logged."""
    fingerprint = client.olm.account.identity_keys["ed25519"]
    device = f"device {client.device_id} with fingerprint {fingerprint}"
    try:
        await _sign_device(client, state, fingerprint)
    except (RequestError, PermissionError) as error:
        logger.warning("%s: %s is not cross-signed: %s", network, device, error)
    else:
        logger.info("%s: %s is cross-signed", network, device)


async def _sign_device(client: Client, state: StateFolder, fingerprint: str) -> None:
    user = client.user_id
    device_id = client.device_id
    token = client.access_token
    known = await client.own_keys()
    device = at(known, "device_keys", user, device_id)
    if not device or not client.olm.verify_json(device, fingerprint, user, device_id):
        raise PermissionError("the server does not list its keys")
    signers = at(known, "self_signing_keys", user, "keys") or {}
    if signers.keys() & device["signatures"][user].keys():
        return

    keys = {usage: SigningKey(user, usage, seed) for usage, seed in state.signing_seeds().items()}
    master = keys.pop("master")
    signer = keys["self_signing"]
    if not at(known, "master_keys", user):
        # Replacing an identity takes the password, so without it this can never reset one.
        identity = {f"{usage}_key": master.sign(key.published) for usage, key in keys.items()}
        identity["master_key"] = master.published
        checked(await client.request("keys/device_signing/upload", identity, token))
    elif signer.id not in signers:
        raise PermissionError("another client holds the account's identity: verify it from there")
    signed = {user: {device_id: signer.sign(device)}}
    if checked(await client.request("keys/signatures/upload", signed, token)).get("failures"):
        raise PermissionError("the server refused the signature")


def _base64(data: bytes) -> str:
    return b64encode(data).decode().rstrip("=")
