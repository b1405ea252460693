from itertools import count

import pytest

from support.matrix import MatrixPerson
from support.people import IrcPerson
from support.running import running
from support.servers import InspIrcd, NgIrcd, Synapse, Znc

CHANNELS = (f"#help{number}" for number in count())


@pytest.fixture(scope="session")
def ngircd():
    with NgIrcd() as server:
        yield server


@pytest.fixture(scope="session")
def inspircd():
    with InspIrcd() as server:
        yield server


@pytest.fixture(scope="session")
def synapse():
    with Synapse() as server:
        yield server


@pytest.fixture
async def register(tmp_path):
    """Makes a Matrix account with a display name, and logs it in."""
    people = []

    async def register(server, name):
        people.append(person := MatrixPerson(server.url, tmp_path))
        return await person.register(name)

    yield register
    for person in people:
        await person.client.close()


@pytest.fixture
def channel():
    return next(CHANNELS)


@pytest.fixture
def znc(inspircd, channel):
    """On its way into the test's channel, as rarm."""
    with Znc(inspircd, channel) as bouncer:
        yield bouncer


@pytest.fixture
async def enter(channel):
    """Connects a person to a port, and joins the test's channel."""
    people = []

    async def enter(port, nick, *first_lines, join=True, tls=None, user="person"):
        people.append(person := IrcPerson(nick, channel if join else None, user))
        return await person.connect(port, *first_lines, tls=tls)

    yield enter
    for person in people:
        await person.close()


@pytest.fixture
async def alice(ngircd, enter):
    return await enter(ngircd.port, "alice")


@pytest.fixture
async def bot(config, alice):
    """The bot of the module's own `config`, once it has joined."""
    async with running(config) as bot:
        await alice.expect(":rarm!", "JOIN")
        yield bot
