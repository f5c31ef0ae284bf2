import { ask } from "./api.js";
import { card, choice, code, filter, muted, nothing, option, table } from "./dom.js";
import { duration, findTable, labelOf, number, parentLink, plain, rowLink, tablesOf } from "./words.js";

const GROUPS = 200;

function line(store, group) {
  const own = findTable(store, group.lu, group.table);
  const keys = group.keys.map((key) => [rowLink(own, key, code(own.key.map((column) => plain(key[column])).join(":"))), " "]);
  return [
    parentLink(findTable(store, group.lu, group.parent_table), group.parent),
    labelOf(store, own),
    number(group.rows),
    duration(Date.now() - group.since_ms),
    [keys, group.rows > keys.length && muted("…")],
  ];
}

export async function orphans({ store }, { table: chosen, order }) {
  const { groups } = await ask("orphans", { store: store.name, table: chosen, order, limit: GROUPS });
  const tables = tablesOf(store).map((each) => option(each.id, `${labelOf(store, each)} (${number(each.orphans)})`));
  return card(
    [
      "Orphans, by the parent that they link to",
      filter("orphans", {},
        choice("table", [option("", "All tables"), tables], chosen),
        choice("order", [option("most", "Most rows first"), option("oldest", "Oldest first")], order)),
    ],
    groups.length > 0
      ? table(["Parent, missing or itself an orphan", "Table", "Rows#", "Waiting#", "Keys"], groups.map((group) => line(store, group)))
      : nothing("No row is waiting for a parent."),
    muted(groups.length === GROUPS && `These are the first ${GROUPS}. `, "A row whose link is NULL is counted as an orphan, but waits for nothing."),
  );
}
