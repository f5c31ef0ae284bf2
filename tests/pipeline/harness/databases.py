"""The source databases: how to reach each, and where their SQL differs."""

import json
import os
from abc import ABC, abstractmethod
from contextlib import closing
from datetime import datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

import MySQLdb
import MySQLdb.converters
import psycopg2
import psycopg2.extras
from MySQLdb.constants import FIELD_TYPE

from . import values
from .waiting import wait_until

PIPELINE = Path(__file__).parent.parent
Cursor = Any


def parse_json(text: str | bytes) -> Any:
    return json.loads(text, parse_float=Decimal)


def statements_in(path: Path) -> list[str]:
    return path.read_text().split(";\n")[:-1]


class Database(ABC):
    """A new database with the shop's tables, on a server that its client's variables name."""

    kind: str
    makers: dict[str, values.Maker]
    logs_cascades: bool

    def __init__(self, name: str) -> None:
        self.name = name
        self.folder = PIPELINE / self.kind
        self.administer(f"CREATE DATABASE {name}")
        self.cursor = self.open(name)
        for statement in statements_in(self.folder / "shop.sql"):
            self.cursor.execute(statement)

    def administer(self, statement: str) -> None:
        cursor = self.open(None)
        with closing(cursor.connection):
            cursor.execute(statement)

    def select(self, query: str) -> list[dict[str, Any]]:
        self.cursor.execute(query)
        names = [column[0] for column in self.cursor.description]
        return [dict(zip(names, row, strict=True)) for row in self.cursor.fetchall()]

    def columns(self, table: str) -> list[str]:
        self.cursor.execute(f"SELECT * FROM {table} LIMIT 0")
        return [column[0] for column in self.cursor.description]

    @abstractmethod
    def open(self, name: str | None) -> Cursor:
        """A new session, in autocommit mode."""

    @abstractmethod
    def open_impatient(self) -> Cursor:
        """A session that fails where it would wait for a row's lock."""

    @abstractmethod
    def is_conflict(self, error: Exception) -> bool:
        """Whether a statement met a constraint or a lock, as random ones will."""

    @abstractmethod
    def retype(self, table: str, column: str, to: str) -> str: ...

    @abstractmethod
    def truncate(self, table: str) -> str: ...

    @abstractmethod
    def connector_settings(self, connector: str, brokers: str) -> dict[str, str]:
        """Those that say where things are, and that keep connectors apart."""

    @abstractmethod
    def drop(self) -> None: ...


class Postgres(Database):
    kind = "postgres"
    makers = values.POSTGRES
    logs_cascades = True

    def open(self, name: str | None) -> Cursor:
        connection = psycopg2.connect(dbname=name or "postgres", client_encoding="UTF8")
        connection.autocommit = True
        psycopg2.extras.register_uuid(conn_or_curs=connection)
        psycopg2.extras.register_default_jsonb(connection, loads=parse_json)
        return connection.cursor()

    def open_impatient(self) -> Cursor:
        cursor = self.open(self.name)
        cursor.execute("SET lock_timeout = '2ms'")
        return cursor

    def is_conflict(self, error: Exception) -> bool:
        # A lock's timeout that fires late is reported as a cancelled query.
        return getattr(error, "pgcode", None) in ("23503", "23505", "55P03", "57014")

    def retype(self, table: str, column: str, to: str) -> str:
        return f"ALTER TABLE {table} ALTER {column} TYPE {to}"

    def truncate(self, table: str) -> str:
        return f"TRUNCATE {table} CASCADE"

    def connector_settings(self, connector: str, brokers: str) -> dict[str, str]:
        return {
            "database.hostname": os.environ["PGHOST"],
            "database.port": os.environ["PGPORT"],
            "database.user": os.environ["PGUSER"],
            "database.dbname": self.name,
            "slot.name": connector,
            "publication.name": connector,
        }

    def drop(self) -> None:
        slots = "SELECT 1 FROM pg_replication_slots WHERE active AND database = current_database()"
        wait_until("the connectors to leave their slots", lambda: not self.select(slots))
        self.administer(f"DROP DATABASE {self.name} WITH (FORCE)")


class MariaDB(Database):
    kind = "mariadb"
    makers = values.MARIADB
    logs_cascades = False

    def open(self, name: str | None) -> Cursor:
        in_utc = {FIELD_TYPE.TIMESTAMP: lambda text: datetime.fromisoformat(f"{text}Z")}
        return MySQLdb.connect(
            host=os.environ["MYSQL_HOST"],
            port=int(os.environ["MYSQL_TCP_PORT"]),
            user="root",
            password=os.environ["MYSQL_PWD"],
            database=name or "mysql",
            charset="utf8mb4",
            autocommit=True,
            conv=MySQLdb.converters.conversions | in_utc,
            init_command="SET time_zone = '+00:00'",
        ).cursor()

    def open_impatient(self) -> Cursor:
        cursor = self.open(self.name)
        cursor.execute("SET innodb_lock_wait_timeout = 0")
        return cursor

    def is_conflict(self, error: Exception) -> bool:
        return isinstance(error, MySQLdb.Error) and error.args[0] in (1062, 1205, 1451, 1452)

    def retype(self, table: str, column: str, to: str) -> str:
        return f"ALTER TABLE {table} MODIFY {column} {to}"

    def truncate(self, table: str) -> str:
        return f"SET STATEMENT foreign_key_checks = 0 FOR TRUNCATE {table}"

    def connector_settings(self, connector: str, brokers: str) -> dict[str, str]:
        return {
            "database.hostname": os.environ["MYSQL_HOST"],
            "database.port": os.environ["MYSQL_TCP_PORT"],
            "database.include.list": self.name,
            "database.server.id": str(10_000 + hash(connector) % 2**30),
            "schema.history.internal.kafka.bootstrap.servers": brokers,
            "schema.history.internal.kafka.topic": f"{connector}-history",
        }

    def drop(self) -> None:
        self.administer(f"DROP DATABASE {self.name}")


KINDS: dict[str, type[Postgres] | type[MariaDB]] = {"postgres": Postgres, "mariadb": MariaDB}
