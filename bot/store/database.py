"""Opens the database, and brings its schema up to date."""

import sqlite3
from contextlib import ExitStack
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, Engine, create_engine, event, func, make_url, select
from sqlalchemy.exc import DBAPIError

from rarm.chat.errors import RarmError

from ..config import StoreConfig
from .faults import damaged, describe, explain, is_damage

BUSY_SECONDS = 5
MIGRATION_LOCK = 1


def open_database(config: StoreConfig, create: bool) -> Engine:
    url = make_url(config.url)
    if url.get_backend_name() == "sqlite":
        _prepare_file(Path(url.database or ""), create)
        engine = create_engine(url, hide_parameters=True, connect_args={"timeout": BUSY_SECONDS})
        event.listen(engine, "connect", _configure_sqlite)
    else:
        url = url.set(drivername="postgresql+psycopg", password=config.secret("password"))
        try:
            engine = create_engine(url, hide_parameters=True, pool_pre_ping=True)
        except ImportError:
            raise RarmError('PostgreSQL needs its driver: pip install "psycopg[binary]"') from None
    with ExitStack() as unless_opened:
        unless_opened.callback(engine.dispose)
        try:
            _migrate(engine)
        except DBAPIError as error:
            if is_damage(error):
                raise explain(error) from None
            raise RarmError(f"cannot open the database {engine.url}: {describe(error)}") from None
        except UnicodeDecodeError:  # SQLite's own message quotes the damage
            raise damaged("its schema is unreadable") from None
        unless_opened.pop_all()
    return engine


def exists(config: StoreConfig) -> bool:
    """A database on a server is assumed to exist."""
    url = make_url(config.url)
    return url.get_backend_name() != "sqlite" or Path(url.database or "").exists()


def _prepare_file(path: Path, create: bool) -> None:
    if path.exists():
        return
    if not create:
        raise RarmError(f"there is no database at {path}: run the bot first, or correct store.url")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(mode=0o600)
    except OSError as error:
        raise RarmError(f"cannot create {path} ({error.strerror}): correct store.url") from None


def _configure_sqlite(connection: sqlite3.Connection, _: object) -> None:
    try:
        for pragma in "journal_mode = WAL", "foreign_keys = ON", "secure_delete = ON":
            connection.execute(f"PRAGMA {pragma}")
    except Exception:
        connection.close()  # the pool does not hold it yet
        raise


def _migrate(engine: Engine) -> None:
    config = Config()
    config.set_main_option("script_location", "rarm.migrations:")
    scripts = ScriptDirectory.from_config(config)
    with engine.connect() as connection:
        found = MigrationContext.configure(connection).get_current_revision()
        if found == scripts.get_current_head():
            return
        if found and found not in {script.revision for script in scripts.walk_revisions()}:
            raise RarmError(
                f"the database {engine.url} comes from a newer release (revision {found}): "
                "upgrade rarm-bot to open it"
            )
        connection.detach()  # its settings must not return to the pool
        _begin_migration(connection)
        config.attributes["connection"] = connection
        command.upgrade(config, "head")
        connection.commit()


def _begin_migration(connection: Connection) -> None:
    """One transaction, so that a crash or a second bot cannot leave half a schema."""
    if connection.dialect.name == "sqlite":
        # Altering a table drops and rebuilds it, which foreign keys would obstruct or cascade.
        connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
        connection.exec_driver_sql("BEGIN IMMEDIATE")
    else:
        connection.execute(select(func.pg_advisory_xact_lock(MIGRATION_LOCK)))
