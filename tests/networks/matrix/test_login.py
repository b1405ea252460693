"""The bot's device on Synapse: its tokens, its keys and its signature."""

import json
import logging
import time
from contextlib import asynccontextmanager
from email.utils import formatdate
from itertools import pairwise

import pytest
from aiohttp import ClientSession, web
from nio import Api, AsyncClient, AsyncClientConfig
from vodozemac import Ed25519PublicKey, Ed25519Signature

from rarm.bot.config import read_config
from rarm.bot.networks.matrix.errors import checked
from rarm.bot.networks.matrix.login import Account
from rarm.bot.networks.matrix.signing import SigningKey
from support.matrix import PASSWORD, matrix_table
from support.proxy import Proxy
from support.running import running, stored, until, write_config
from support.servers import Synapse

pytestmark = pytest.mark.server


class Scene:
    """The bot's account, and Alice in an encrypted room."""

    def __init__(self, folder, server, account, alice):
        self.folder, self.server, self.account, self.alice = folder, server, account, alice
        self.user, self.state = account.user_id, folder / "matrix-state/home"

    def configure(self, **keys):
        network = matrix_table(self.folder, self.server, self.account, [self.alice.room], **keys)
        return write_config(self.folder, network)

    @asynccontextmanager
    async def bot(self, **keys):
        async with running(self.configure(**keys)) as bot:
            await self.alice.see_join(self.account)
            await bot.synced()
            yield bot

    @property
    def device(self):
        return json.loads((self.state / "device.json").read_text())

    async def post(self, path, body, token=None):
        headers = {"Authorization": f"Bearer {token or self.account.client.access_token}"}
        url = f"{self.server.url}/_matrix/client/v3/{path}"
        async with ClientSession() as web, web.post(url, json=body, headers=headers) as response:
            assert response.ok, await response.text()
            return await response.json()

    async def log_in(self, **fields):
        who = {"type": "m.id.user", "user": self.user}
        login = {"type": "m.login.password", "identifier": who, "password": PASSWORD}
        return await self.post("login", login | fields)

    async def keys(self):
        found = await self.post("keys/query", {"device_keys": {self.user: []}})
        return {kind: users.get(self.user) for kind, users in found.items()}

    async def claim(self):
        device = self.device["device_id"]
        wanted = {"one_time_keys": {self.user: {device: "signed_curve25519"}}}
        found = (await self.post("keys/claim", wanted))["one_time_keys"]
        return next(iter(found.get(self.user, {}).get(device, {}).values()), None)

    async def is_answered(self, question="how do I reset my password?"):
        await self.alice.say(f"rarm: {question}")
        return (await self.alice.next_reply()).decrypted

    async def expiry(self, token):
        """Waits until the server refuses the token."""
        url = f"{self.server.url}/_matrix/client/v3/account/whoami"
        async with ClientSession(headers={"Authorization": f"Bearer {token}"}) as web:
            while (await web.get(url)).ok:
                await self.alice.sync(200)

    async def assert_cross_signed(self):
        keys = await self.keys()
        device = keys["device_keys"][self.device["device_id"]]
        chain = device, keys["self_signing_keys"], keys["master_keys"]
        for thing, signer in pairwise(chain):
            [(key_id, key)] = signer["keys"].items()
            signature = Ed25519Signature.from_base64(thing["signatures"][self.user][key_id])
            bare = {k: v for k, v in thing.items() if k not in ("signatures", "unsigned")}
            message = Api.to_canonical_json(bare).encode()
            Ed25519PublicKey.from_base64(key).verify_signature(message, signature)


@pytest.fixture
def stage(tmp_path, register):
    async def stage(server):
        account, alice = await register(server, "rarm"), await register(server, "alice")
        await alice.create_room(encrypted=True)
        return Scene(tmp_path, server, account, alice)

    return stage


@pytest.fixture
async def scene(stage, synapse):
    return await stage(synapse)


@pytest.fixture(scope="module")
def hasty_synapse():
    """Only tokens that can be refreshed expire, so the people's own last."""
    with Synapse(refreshable_access_token_lifetime="2s") as server:
        yield server


@pytest.fixture
async def hasty(stage, hasty_synapse):
    return await stage(hasty_synapse)


def without(*names):
    return lambda found: {key: value for key, value in found.items() if key not in names}


@pytest.mark.parametrize("hidden", ["nothing", "signed_curve25519", "device_one_time_keys_count"])
async def test_keys_that_ran_out_are_replenished(scene, proxy, hidden):
    async with scene.bot() as bot:
        await bot.hears(scene.alice, "hello")
    while not (used := await scene.claim()).get("fallback"):
        pass
    proxy.rewrite = without(hidden)
    async with scene.bot(homeserver=proxy.url) as bot:
        await bot.hears(scene.alice, "hello again")
    fresh = 0
    while not (key := await scene.claim()).get("fallback"):
        fresh += 1
    assert fresh >= 50
    assert key["key"] != used["key"]


async def test_a_newcomer_reaches_it_by_the_fallback_key(scene, synapse, register):
    async with scene.bot() as bot:
        await bot.hears(scene.alice, "hello")
    while not (await scene.claim()).get("fallback"):
        pass
    bob = await register(synapse, "bob")
    await bob.join(scene.alice.room)
    await bob.say("is anybody there?")
    async with scene.bot() as bot:
        assert (await bot.decision("is anybody there?")).speaker == "bob"


async def test_it_signs_its_device_and_the_next_after_a_logout(scene, caplog):
    async with scene.bot() as bot:
        await scene.assert_cross_signed()
        first, identity = scene.device, (await scene.keys())["master_keys"]
        await scene.post("logout", {}, first["token"])
        await scene.alice.say("this ends the sync")
        await until(lambda: "was logged out" in caplog.text)
        await bot.synced()
        await scene.assert_cross_signed()
        assert await scene.is_answered()
    devices = {device.id for device in checked(await scene.account.client.devices()).devices}
    assert devices == {scene.account.client.device_id, scene.device["device_id"]}
    assert first["device_id"] not in devices
    assert (await scene.keys())["master_keys"] == identity


async def test_an_identity_is_never_reset_and_its_holder_can_sign(scene, caplog):
    caplog.set_level(logging.INFO)
    master = SigningKey(scene.user, "master", b"m" * 32)
    signer = SigningKey(scene.user, "self_signing", b"s" * 32)
    identity = {"master_key": master.published, "self_signing_key": master.sign(signer.published)}
    await scene.post("keys/device_signing/upload", identity)
    async with scene.bot():
        assert await scene.is_answered()
    keys, device_id = await scene.keys(), scene.device["device_id"]
    assert keys["master_keys"]["keys"] == master.published["keys"]
    device = keys["device_keys"][device_id]
    named = f"{device_id} with fingerprint {device['keys'][f'ed25519:{device_id}']}"
    assert f"{named} is not cross-signed" in caplog.text

    await scene.post("keys/signatures/upload", {scene.user: {device_id: signer.sign(device)}})
    async with scene.bot():
        assert f"{named} is cross-signed" in caplog.text


async def test_a_released_state_folder_keeps_its_device(scene):
    scene.state.mkdir(parents=True)
    settings = AsyncClientConfig(pickle_key="key")
    old = AsyncClient(scene.server.url, scene.user, "OLD", str(scene.state), settings)
    checked(await old.login(PASSWORD))
    checked(await old.keys_upload())
    checked(await old.join(scene.alice.room))
    await old.close()
    device = {"user_id": scene.user, "device_id": "OLD", "pickle_key": "key"}
    (scene.state / "device.json").write_text(json.dumps(device | {"token": old.access_token}))
    async with scene.bot():
        assert await scene.is_answered()
        await scene.assert_cross_signed()
    assert scene.device == device | {"token": old.access_token}


@pytest.mark.parametrize("way", ["refresh", "password"])
async def test_an_expired_token_is_renewed_in_place(hasty, caplog, way):
    async with Proxy().before(hasty.server) as proxy:
        if way == "password":
            proxy.rewrite = without("refresh_token")
        async with hasty.bot(homeserver=proxy.url):
            first, logins = hasty.device, hasty.server.log().count("/v3/login")
            await hasty.expiry(first["token"])
            assert await hasty.is_answered()
    assert hasty.device["token"] != first["token"]
    assert hasty.device["device_id"] == first["device_id"]
    assert (hasty.server.log().count("/v3/login") > logins) == (way == "password")
    assert "Connecting again" not in caplog.text


async def test_a_backup_with_spent_tokens_is_the_same_device(hasty, tmp_path):
    async with hasty.bot():
        first = hasty.device
        for question in "how do I change my username?", "how do I delete my account?":
            await hasty.expiry(hasty.device["token"])
            await hasty.is_answered(question)
    (hasty.state / "device.json").write_text(json.dumps(first))
    async with hasty.bot():
        assert await hasty.is_answered()
    assert hasty.device["device_id"] == first["device_id"]


async def test_a_given_refresh_token_is_used_across_restarts(hasty, tmp_path, caplog):
    granted = await hasty.log_in(refresh_token=True)
    (tmp_path / "token").write_text(f"{granted['access_token']} {granted['refresh_token']}\n")
    for question in "how do I change my username?", "how do I delete my account?":
        async with hasty.bot(token_file="token"):
            await hasty.expiry(hasty.device.get("token", granted["access_token"]))
            assert await hasty.is_answered(question)
    assert "Connecting again" not in caplog.text


async def test_it_waits_for_a_new_token_in_the_file(hasty, tmp_path, caplog):
    granted = await hasty.log_in(refresh_token=True)
    (tmp_path / "token").write_text(granted["access_token"])
    await hasty.expiry(granted["access_token"])
    async with running(hasty.configure(token_file="token")) as bot:
        await until(lambda: "put a new one in token_file" in caplog.text)
        renewed = await hasty.log_in(device_id=granted["device_id"])
        (tmp_path / "token").write_text(renewed["access_token"])
        await hasty.alice.see_join(hasty.account)
        await bot.synced()
        assert await hasty.is_answered()


async def test_an_upload_outlives_its_token(hasty, tmp_path):
    account = Account(read_config(hasty.configure()).matrix[0])
    await account.log_in(client := account.client())
    await hasty.expiry(client.access_token)
    (file := tmp_path / "export").write_text("some lines")
    uploaded, _ = await client.upload(lambda *_: file, filesize=10)
    assert (await client.download(checked(uploaded).content_uri)).body == b"some lines"
    await client.close()


@pytest.mark.parametrize("path", ["/login", "/sync", "/send/"])
@pytest.mark.parametrize("form", ["seconds", "date"])
async def test_retry_after_is_honoured(scene, proxy, path, form):
    tries = []

    def refuse_once(request):
        if path in request.path:
            tries.append(time.monotonic())
            if len(tries) == 1:
                dates = {"Date": formatdate(1e9, usegmt=True)}  # the server's clock is far off
                wait = "2" if form == "seconds" else formatdate(1e9 + 2, usegmt=True)
                return web.Response(status=429, text="<p>", headers=dates | {"Retry-After": wait})
        return None

    proxy.refuse = refuse_once
    async with scene.bot(homeserver=proxy.url):
        assert await scene.is_answered()
    assert tries[1] - tries[0] >= 2


async def test_megolm_events_need_no_sender_key_or_device_id(scene, proxy):
    bare = without("sender_key", "device_id")
    proxy.rewrite = lambda found: bare(found) if "session_id" in found else found
    async with scene.bot(homeserver=proxy.url):
        assert await scene.is_answered()
    missed = [f"line {number}" for number in range(55)]  # more than one sync holds
    for text in missed:
        await scene.alice.say(text)
    async with scene.bot(homeserver=proxy.url) as bot:
        await bot.decision(missed[-1])
    assert [row["text"] for row in stored(scene.configure())][-55:] == missed
