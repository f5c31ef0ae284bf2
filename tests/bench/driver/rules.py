"""The stream once more, through ten patch-level rules: two for each table, three of them SQL."""

import json
from dataclasses import replace
from xml.etree import ElementTree

from .errors import BenchError
from .figures import Run
from .settings import Settings
from .store import Store, new_store
from .stream import Stream
from .tools import call

RULES = {
    "email": ("customer", "modify", {"column": "email", "expression": "upper(:email)"}),
    "tier": ("customer", "remove", {"column": "tier"}),
    "city": ("address", "modify", {"column": "city", "to": "town"}),
    "country": ("address", "add", {"column": "country", "value": "NO"}),
    "client": ("orders", "modify", {"column": "customer_id", "to": "client_id"}),
    "mills": ("orders", "modify", {"column": "cents", "expression": ":cents * 10"}),
    "line": ("order_line", "modify", {"column": "line_no", "to": "position"}),
    "currency": ("order_line", "add", {"column": "currency", "value": "EUR"}),
    "method": ("payment", "modify", {"column": "method", "expression": "'by ' || :method"}),
    "settled": ("payment", "remove", {"column": "settled"}),
}
UNADAPTED = """
SELECT (SELECT count(*) FROM customer WHERE email IS NOT upper(email))
     + (SELECT count(*) FROM address WHERE town IS NULL OR country IS NOT 'NO')
     + (SELECT count(*) FROM orders WHERE cents % 10)
     + (SELECT count(*) FROM order_line WHERE currency IS NOT 'EUR')
     + (SELECT count(*) FROM payment WHERE method IS NOT 'by card')"""


def rule_book() -> ElementTree.ElementTree:
    book = ElementTree.Element("rules")
    for name, (table, operation, properties) in RULES.items():
        ElementTree.SubElement(
            book, "rule", properties, name=name, table=table, operation=operation
        )
    return ElementTree.ElementTree(book)


def patched_staging(stream: Stream) -> ElementTree.ElementTree:
    """With the new names of a link and a key, so that the instances depend on the rules."""
    staging = ElementTree.fromstring(stream.staging.read_text())
    for link in staging.findall(".//table[@name='orders']/link"):
        link.set("column", "client_id")
    for lines in staging.findall(".//table[@name='order_line']"):
        lines.set("key", "order_id position")
    return ElementTree.ElementTree(staging)


def check_rules(store: Store) -> None:
    usage = call(store.program, "rules", "usage", "--store", store.database.parent, "--json")
    if idle := set(RULES) - {use["rule"] for use in json.loads(usage)}:
        raise BenchError(f"these rules touched no message: {', '.join(sorted(idle))}")
    if wrong := store.first_row(UNADAPTED)[0]:
        raise BenchError(f"{wrong} rows were not adapted")


def run_with_rules(settings: Settings, stream: Stream) -> Run:
    with new_store(settings, stream) as plain:
        store = replace(plain, staging=plain.scratch / "staging.xml")
        patched_staging(stream).write(store.staging)
        rule_book().write(store.scratch / "rules.xml")
        run = store.complete("replay", "--rules", store.scratch / "rules.xml", stream.all_file)
        store.check()
        check_rules(store)
    return run
