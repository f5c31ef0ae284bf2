// How numbers, times, rows and keys are written.
import { Digits } from "./api.js";
import { code, element, link } from "./dom.js";

const SHORT = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
const UNITS = [["d", 86_400_000], ["h", 3_600_000], ["min", 60_000], ["s", 1000]];

export const number = (count) => count.toLocaleString("en");
export const short = (count) => SHORT.format(count);
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const sum = (items, part) => items.reduce((total, item) => total + part(item), 0);

export function duration(ms) {
  const [unit, size] = UNITS.find(([, length]) => ms >= 2 * length) ?? ["ms", 1];
  return `${Math.max(0, Math.round(ms / size))} ${unit}`;
}

export function moment(time) {
  const date = new Date(time);
  if (Number.isNaN(date.getTime())) return time;
  const age = Date.now() - date;
  return `${date.toISOString().replace("T", " ").replace(/\.\d+Z/, " UTC")}${age > 0 ? ` (${duration(age)} ago)` : ""}`;
}

export const isNumber = (value) => typeof value === "number" || value instanceof Digits;
export const plain = (value) => (typeof value === "string" ? value : JSON.stringify(value));

/** The tables of all LUs, each with its counts, its place in the tree, and a name that is unique. */
export function tablesOf(store) {
  return store.lus.flatMap((lu) =>
    lu.tables.map((counts, index) => ({ ...counts, ...lu.tree[index], lu: lu.name, id: `${lu.name}.${counts.name}` })),
  );
}

export const findTable = (store, lu, name) => tablesOf(store).find((table) => table.lu === lu && table.name === name);
export const labelOf = (store, table) => (store.lus.length > 1 ? table.id : table.name);

/** A product that no one has ordered is an orphan, but no fault. */
export const waitingRows = (store) => sum(tablesOf(store), (table) => (table.looked_up ? 0 : table.orphans));

/** A row's key as /v1/explain takes it. */
export function keyText(table, row) {
  const parts = table.key.map((column) => plain(row[column]) ?? "");
  if (parts.length > 1) return parts.map((part) => part.replace(/[\\:]/g, "\\$&")).join(":");
  return parts[0].includes("=") ? `${table.key[0]}=${parts[0]}` : parts[0];
}

export const pairs = (columns) =>
  code(Object.entries(columns).map(([name, value]) => `${name} = ${JSON.stringify(value)}`).join(", "));

export const rowLink = (table, row, ...label) => link("explain", { table: table.id, key: keyText(table, row) }, label);
export const instanceLink = (lu, iid) => link("instances", { lu, iid }, lu, " ", element("bdi", iid));

/** Links to a parent that a row waits for, if the link is to that parent's key. */
export function parentLink(parent, columns) {
  const label = [parent.name, " ", pairs(columns)];
  return parent.key.every((column) => Object.hasOwn(columns, column)) ? rowLink(parent, columns, label) : label;
}
