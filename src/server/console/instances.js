// The instance browser: a page of IIDs, beside one instance with a grid for each of its tables.
import { ask } from "./api.js";
import { button, card, choice, element, field, filter, grid, having, link, muted, nothing, notice, option } from "./dom.js";
import { counted, isNumber, moment, plain, rowLink, tablesOf } from "./words.js";

const IIDS_IN_PAGE = 20;
const ROWS_AT_FIRST = 50;
const ROWS_AT_A_TIME = 1000;

function cell(value, wrap) {
  if (value === undefined) return element("td");
  if (value === null) return element("td", element("i.muted", "null"));
  return element(isNumber(value) ? "td.number" : "td", wrap(element("bdi.value", plain(value))));
}

function rowGrid(rows, hidden, table, shown = ROWS_AT_FIRST) {
  const some = rows.slice(0, shown);
  const columns = [...new Set(some.flatMap(Object.keys))].filter((column) => !hidden.includes(column));
  const own = (row, column) => (Object.hasOwn(row, column) ? row[column] : undefined);
  const node = element(
    "div",
    grid(
      columns.map((column) => element(some.some((row) => isNumber(row[column])) ? "th.number" : "th", column)),
      some.map((row) => columns.map((column) =>
        cell(own(row, column), (text) => (table?.key.includes(column) ? rowLink(table, row, text) : text)))),
    ),
    rows.length > shown &&
      button(`Show more of ${counted(rows.length, "row")}`, () =>
        node.replaceWith(rowGrid(rows, hidden, table, shown + ROWS_AT_A_TIME))),
  );
  return node;
}

function section(name, rows, hidden = [], table = null) {
  const place = table ? table.parent && `under ${table.parent}` : "local table";
  return element(
    "section.rows",
    element("h3", name, muted([counted(rows.length, "row"), place].filter(Boolean).join(", "))),
    rows.length > 0 && rowGrid(rows, hidden, table),
  );
}

/** Parents that have one value in a link repeat the same children, which are shown once. */
function rowsUnder(parents, child) {
  const groups = parents.map((parent) => parent[child.name] ?? []);
  return [...new Map(groups.map((rows) => [JSON.stringify(rows), rows])).values()].flat();
}

function sections(tables, table, rows, hidden = []) {
  const children = tables.filter((each) => each.parent === table.name);
  return [
    section(table.name, rows, [...hidden, ...children.map((child) => child.name)], table),
    children.map((child) => sections(tables, child, rowsUnder(rows, child))),
  ];
}

function syncNotice(sync) {
  return notice(
    sync.state === "failed" ? "bad" : "warn",
    element("b", `Sync ${sync.state}`),
    sync.reason && `: ${sync.reason}`,
    sync.affected.length > 0 && `. Changed since: ${sync.affected.join(", ")}`,
    sync.retry_at_ms && `. Next try: ${moment(sync.retry_at_ms)}`,
  );
}

function syncButton(context, lu, iid) {
  return button("Sync now", async (self) => {
    self.disabled = true;
    const outcome = await ask(`sync/${encodeURIComponent(lu.name)}/`, { iid }, "POST").then(
      ({ state }) => (state === "current" ? notice("good", "Synced: the instance is current.") : notice("warn", `The sync ended as ${state}.`)),
      (error) => notice("bad", error.message),
    );
    const place = self.closest("section");
    const fresh = await instance(context, lu, iid);
    fresh.firstChild.after(outcome);
    place.replaceWith(fresh);
  });
}

function asJson(root) {
  const details = element("details", element("summary", "As JSON"));
  details.addEventListener("toggle", () => details.append(element("pre", JSON.stringify(root, null, 2))), { once: true });
  return details;
}

async function instance(context, lu, iid) {
  const tables = tablesOf(context.store).filter((table) => table.lu === lu.name);
  const title = element("span", lu.name, " ", element("bdi", iid));
  try {
    const root = await ask(`instances/${encodeURIComponent(lu.name)}/`, { iid });
    return card(
      [title, context.store.writer !== "none" && syncButton(context, lu, iid)],
      root._sync && syncNotice(root._sync),
      sections(tables, tables[0], [root, ...(root._duplicates ?? [])], [...lu.local_tables, "_sync", "_duplicates"]),
      lu.local_tables.map((name) => section(name, root[name] ?? [])),
      asJson(root),
    );
  } catch (error) {
    const why = link("explain", { table: tables[0].id, key: iid }, "Look for its root row");
    return card(title, notice("bad", error.message, error.status === 404 && [". ", why]));
  }
}

export async function instances(context, { lu: name, iid, after }) {
  const lu = context.store.lus.find((each) => each.name === name) ?? context.store.lus[0];
  const page = await ask(`instances/${encodeURIComponent(lu.name)}`, { after, limit: IIDS_IN_PAGE });
  const shown = iid ?? page.iids[0];
  const item = (each) =>
    having({ "aria-current": each === shown }, link("instances", { lu: lu.name, iid: each, after }, element("bdi", each || '""')));
  const list = element(
    "aside.card",
    context.store.lus.length > 1 &&
      filter("instances", {}, choice("lu", context.store.lus.map((each) => option(each.name)), lu.name)),
    filter("instances", { lu: lu.name }, field("iid", "Go to an IID", iid)),
    element("div.iids", page.iids.map(item)),
    element(
      "div.line",
      after === undefined ? muted(counted(lu.instances, "instance")) : link("instances", { lu: lu.name }, "First"),
      page.next !== null && link("instances", { lu: lu.name, after: page.next }, "Next"),
    ),
  );
  if (shown === undefined) return element("div.browser", list, card(lu.name, nothing("There is no instance to show.")));
  context.expect(shown);
  return element("div.browser", list, await instance(context, lu, shown));
}
