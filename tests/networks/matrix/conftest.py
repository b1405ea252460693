"""Here `alice` and `bot` are on Matrix, where those of the folder above are on IRC."""

import pytest

from support.matrix import matrix_table
from support.proxy import Proxy
from support.running import running, table, write_config


@pytest.fixture
async def account(synapse, register):
    """The bot's account, with a client of the test's own."""
    return await register(synapse, "rarm")


@pytest.fixture
async def alice(synapse, register):
    return await register(synapse, "alice")


@pytest.fixture
async def proxy(synapse):
    async with Proxy().before(synapse) as proxy:
        yield proxy


@pytest.fixture
def configure(tmp_path, synapse, account):
    def configure(*rooms, bot=None, more="", **keys):
        network = matrix_table(tmp_path, synapse, account, rooms, **keys)
        return write_config(tmp_path, table("[bot]", **bot or {}), network, more)

    return configure


@pytest.fixture
async def config(configure, alice):
    return configure(await alice.create_room())


@pytest.fixture
async def bot(config, alice, account):
    async with running(config) as bot:
        await alice.see_join(account)
        await bot.synced()
        yield bot
