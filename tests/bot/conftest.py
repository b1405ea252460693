from contextlib import closing
from uuid import uuid4

import psycopg
import pytest

from rarm.bot.config import StoreConfig
from rarm.bot.store import Store
from support.servers import PostgreSql


@pytest.fixture(scope="session")
def postgresql():
    with PostgreSql() as server:
        yield server


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.server)])
def config(request, tmp_path):
    if request.param == "sqlite":
        return StoreConfig(url=f"sqlite:///{tmp_path}/100%25 rarm.db")
    server, database = request.getfixturevalue("postgresql"), f"test_{uuid4().hex}"
    with psycopg.connect(server.url("postgres"), autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {database}")
    return StoreConfig(url=server.url(database))


@pytest.fixture
def store(config):
    with closing(Store(config)) as store:
        yield store
