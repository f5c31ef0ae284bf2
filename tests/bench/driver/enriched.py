"""The stream once more, with an enrichment that keeps each customer's order totals."""

from dataclasses import replace
from xml.etree import ElementTree

from .errors import BenchError
from .figures import Run
from .settings import Settings
from .store import new_store
from .stream import Stream

FUNCTION = """<function name="fnTotals" type="enrichment">
  DELETE FROM summary;
  INSERT INTO summary (orders, cents) SELECT count(*), sum(cents) FROM orders;
</function>"""
SUMMARY = """<localTable name="summary">
  <column name="orders" type="integer"/><column name="cents" type="integer"/>
</localTable>"""
WRONG_TOTALS = """
SELECT count(*) FROM customer c
WHERE (SELECT orders, cents FROM summary WHERE _iid = c._iid)
      IS NOT (SELECT count(*), sum(cents) FROM orders WHERE _iid = c._iid)"""


def with_totals(stream: Stream) -> ElementTree.ElementTree:
    staging = ElementTree.fromstring(stream.staging.read_text())
    for unit in staging.findall("lu"):
        unit.extend([ElementTree.fromstring(FUNCTION), ElementTree.fromstring(SUMMARY)])
    for orders in staging.findall(".//table[@name='orders']"):
        ElementTree.SubElement(orders, "enrichment", function="fnTotals")
    return ElementTree.ElementTree(staging)


def run_enriched(settings: Settings, stream: Stream) -> Run:
    with new_store(settings, stream) as plain:
        store = replace(plain, staging=plain.scratch / "staging.xml")
        with_totals(stream).write(store.staging)
        run = store.complete("replay", stream.all_file)
        store.check()
        if wrong := store.first_row(WRONG_TOTALS)[0]:
            raise BenchError(f"the totals of {wrong} customers are wrong")
    return run
