"""The shape of the shop, as both shop.sql files have it."""

from dataclasses import dataclass, field


@dataclass
class Table:
    name: str
    key: tuple[str, ...]
    # The workload holds a table near this size, so that keys are often used again.
    rows: int
    parents: dict[str, str] = field(default_factory=dict)
    required: tuple[str, ...] = ()


TABLES = {
    table.name: table
    for table in [
        Table("customer", ("id",), 300, required=("name",)),
        Table("product", ("id",), 100, required=("name",)),
        Table("orders", ("id",), 700, {"customer_id": "customer"}, ("customer_id",)),
        Table(
            "order_line",
            ("order_id", "line_no"),
            1200,
            {"order_id": "orders", "product_id": "product"},
            ("order_id",),
        ),
        Table("ticket", ("id",), 200, {"customer_id": "customer"}),
    ]
}
CHECKPOINT = Table("checkpoint", ("id",), 0)
ALL_TABLES = TABLES | {CHECKPOINT.name: CHECKPOINT}
COLUMNS_WITH_DEFAULTS = ("tier", "quantity")


def links_to(parent: Table) -> list[tuple[str, str]]:
    return [
        (table.name, column)
        for table in TABLES.values()
        for column, name in table.parents.items()
        if name == parent.name
    ]
