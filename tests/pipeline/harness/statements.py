"""Writes random SQL against the shop."""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random

from . import values
from .databases import Database
from .shop import COLUMNS_WITH_DEFAULTS, TABLES, Table, links_to


@dataclass
class Statement:
    kind: str
    sql: str
    parameters: tuple[object, ...] = ()


# Beyond a double's 53 bits, so that a key that passed through one would collide.
FIRST_ORDER_ID = 2**53
LINES_IN_AN_ORDER = 6
UNCHECKED = "SET STATEMENT foreign_key_checks = 0 FOR "


class Author:
    def __init__(self, database: Database, random: Random) -> None:
        self.database = database
        self.random = random
        self.makers = dict(database.makers)
        self.null_over_default = False
        self.keys: dict[str, list[tuple[object, ...]]] = {}
        self.columns: dict[str, list[str]] = {}

    def look_at_tables(self) -> None:
        for table in TABLES.values():
            key = ", ".join(table.key)
            self.database.cursor.execute(f"SELECT {key} FROM {table.name} ORDER BY {key}")
            self.keys[table.name] = list(self.database.cursor.fetchall())
            self.columns[table.name] = self.database.columns(table.name)

    def write(self) -> list[Statement]:
        """Statements that belong in one transaction."""
        tables = list(TABLES.values())
        [table] = self.random.choices(tables, [300 + table.rows for table in tables])
        fullness = len(self.keys[table.name]) / table.rows
        weights: dict[Callable[[Table], list[Statement]], float] = {
            self.insert: 40 if fullness < 1 else 10,
            self.update: 30,
            self.move: 15 * bool(table.parents),
            self.change_key: 8,
            self.delete: 8 * fullness,
        }
        [action] = self.random.choices(list(weights), list(weights.values()))
        return action(table) if fullness else self.insert(table)

    def insert(self, table: Table) -> list[Statement]:
        columns = self.columns[table.name]
        row = {column: self.value(table, column) for column in columns}
        self.keys[table.name].append(tuple(row[column] for column in table.key))
        places = ", ".join(["%s"] * len(row))
        sql = f"INSERT INTO {table.name} ({', '.join(row)}) VALUES ({places})"
        return [Statement("insert", sql, tuple(row.values()))]

    def update(self, table: Table) -> list[Statement]:
        plain = [column for column in self.columns[table.name] if column in self.makers]
        columns = self.random.sample(plain, min(len(plain), self.random.randint(1, 3)))
        return [self.assign("update", table, columns, self.some_rows(table))]

    def move(self, table: Table) -> list[Statement]:
        link = self.random.choice(list(table.parents))
        return [self.assign("move", table, [link], self.some_rows(table))]

    def change_key(self, table: Table) -> list[Statement]:
        key = self.known_key(table)
        if table.name == "order_line" and self.random.random() < 0.5:
            # Each row may take the key that the one before it has just left.
            sql = "UPDATE order_line SET line_no = line_no - 1 WHERE order_id = %s AND line_no > 1"
            return [Statement("key change", sql, key[:1])]
        change = self.assign("key change", table, [table.key[-1]], self.row_at(table, key))
        new_id = change.parameters[0]
        self.keys[table.name].append((*key[:-1], new_id))
        if self.database.logs_cascades:
            return [change]
        change.sql = UNCHECKED + change.sql
        return [change] + [
            Statement(
                "move",
                f"{UNCHECKED}UPDATE {child} SET {link} = %s WHERE {link} = %s",
                (new_id, *key),
            )
            for child, link in links_to(table)
        ]

    def delete(self, table: Table) -> list[Statement]:
        condition, parameters = self.some_rows(table)
        return [Statement("delete", f"DELETE FROM {table.name} WHERE {condition}", parameters)]

    def assign(
        self, kind: str, table: Table, columns: list[str], rows: tuple[str, tuple[object, ...]]
    ) -> Statement:
        assignments = ", ".join(f"{column} = %s" for column in columns)
        new_values = tuple(self.value(table, column) for column in columns)
        sql = f"UPDATE {table.name} SET {assignments} WHERE {rows[0]}"
        return Statement(kind, sql, new_values + rows[1])

    def some_rows(self, table: Table) -> tuple[str, tuple[object, ...]]:
        if table.parents and self.random.random() < 0.1:
            link, parent = next(iter(table.parents.items()))
            return f"{link} = %s", self.known_key(TABLES[parent])
        return self.row_at(table, self.known_key(table))

    def row_at(self, table: Table, key: tuple[object, ...]) -> tuple[str, tuple[object, ...]]:
        return " AND ".join(f"{column} = %s" for column in table.key), key

    def known_key(self, table: Table) -> tuple[object, ...]:
        """Often a recent one, since changes that follow each other closely are the hard case."""
        keys = self.keys[table.name] or [(self.new_id(table),)]
        return self.random.choice(keys[-4:] if self.random.random() < 0.25 else keys)

    def new_id(self, table: Table) -> object:
        number = self.random.randrange(3 * table.rows)
        if table.name == "ticket":
            return values.uuid(Random(number))
        return FIRST_ORDER_ID + number if table.name == "orders" else number

    def value(self, table: Table, column: str) -> object:
        if column == "id":
            return self.new_id(table)
        if column == "line_no":
            return self.random.randint(1, LINES_IN_AN_ORDER)
        nullable = column not in table.required and (
            self.null_over_default or column not in COLUMNS_WITH_DEFAULTS
        )
        if nullable and self.random.random() < 0.15:
            return None
        if column in table.parents:
            return self.known_key(TABLES[table.parents[column]])[0]
        return self.makers[column](self.random)
