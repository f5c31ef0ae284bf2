"""Runs random statements in transactions that overlap, and changes the tables between them."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count
from random import Random

from . import values
from .databases import Cursor, Database
from .shop import TABLES
from .statements import Author

# Between bursts no transaction is open, so that tables can be read and altered.
STEPS_IN_A_BURST = 400


@dataclass
class Session:
    cursor: Cursor
    commit_chance: float
    in_transaction: bool = False
    uncommitted: Counter[str] = field(default_factory=Counter)


class Workload:
    def __init__(self, database: Database, seed: int) -> None:
        self.database = database
        self.random = Random(seed)
        self.author = Author(database, self.random)
        # The long transactions commit after later ones, so PostgreSQL's positions go backwards.
        self.sessions = [Session(database.open_impatient(), chance) for chance in (0.3, 0.08)]
        self.committed: Counter[str] = Counter()
        self.dropped_columns: set[str] = set()
        self.alterations = self.alter_forever()

    def run(self, statements: int, alter: bool = False) -> None:
        """Goes on until that many more statements have changed rows and been committed."""
        goal = self.committed.total() + statements
        for burst in count():
            if self.committed.total() >= goal:
                return
            if alter and burst % 4 == 0:
                next(self.alterations)
            self.author.look_at_tables()
            for _ in range(STEPS_IN_A_BURST):
                self.step(self.sessions[self.random.random() < 0.2])
            for session in self.sessions:
                self.end(session, commit=True)

    def step(self, session: Session) -> None:
        try:
            if not session.in_transaction:
                session.in_transaction = True
                session.cursor.execute("BEGIN")
            for statement in self.author.write():
                session.cursor.execute(statement.sql, statement.parameters)
                session.uncommitted[statement.kind] += session.cursor.rowcount > 0
        except Exception as error:
            if not self.database.is_conflict(error):
                raise
            self.end(session, commit=False)
        if self.random.random() < session.commit_chance:
            self.end(session, commit=True)

    def end(self, session: Session, commit: bool) -> None:
        if session.in_transaction:
            session.cursor.execute("COMMIT" if commit else "ROLLBACK")
        if commit:
            self.committed += session.uncommitted
        session.in_transaction = False
        session.uncommitted.clear()

    def execute(self, kind: str, sql: str) -> None:
        self.database.cursor.execute(sql)
        self.committed[kind] += 1

    def truncate(self) -> None:
        self.execute("truncate", self.database.truncate(self.random.choice(list(TABLES))))

    def alter_forever(self) -> Iterator[None]:
        """Each step takes a column further: added, widened, made text, and at last dropped."""
        makers = self.author.makers
        for number in count():
            table, column = self.random.choice(list(TABLES)), f"extra_{number}"
            self.execute("alter", f"ALTER TABLE {table} ADD {column} integer")
            makers[column] = values.integer(-9, 9)
            yield
            self.execute("alter", self.database.retype(table, column, "bigint"))
            makers[column] = values.integer(-(2**63), 2**63 - 1)
            yield
            self.execute("alter", self.database.retype(table, column, "text"))
            # No log has the values that ALTER TABLE rewrites, so they are written again.
            rewrite = f"UPDATE {table} SET {column} = concat('#', {column})"
            self.execute("update", f"{rewrite} WHERE {column} IS NOT NULL")
            makers[column] = values.word
            yield
            self.execute("alter", f"ALTER TABLE {table} DROP {column}")
            self.dropped_columns.add(column)
            yield
