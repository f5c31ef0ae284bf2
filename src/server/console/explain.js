// Why a row is in the instances that it is in, and not in the one that someone expects.
import { ask } from "./api.js";
import { card, code, element, facts, link, muted, notice } from "./dom.js";
import { counted, findTable, instanceLink, moment, pairs, parentLink, rowLink } from "./words.js";

const NAMED_INSTANCES = 3;

const bold = (...text) => element("b", text);
const listed = (items) => items.map((item, index) => [index > 0 && ", ", item]);

function whyOrphan(store, place, path) {
  const last = path.steps.at(-1);
  const who = path.steps.length > 1 ? ["Its ancestor ", last.table, " ", pairs(last.key)] : "It";
  const parent = path.parent && parentLink(findTable(store, place.lu, path.parent.table), path.parent.columns);
  switch (path.end) {
    case "no_parent":
      return path.parent.deleted
        ? [who, " links to ", parent, ", which was deleted at ", moment(path.parent.deleted.deleted_at), "."]
        : [who, " waits for ", parent, ", which is not in the store."];
    case "null_link":
      return [who, " has ", pairs(last.link), ", and NULL links to nothing."];
    case "unknown_link":
      return [who, " came as an update without its link, which is still unknown."];
    case "filtered":
      return [who, " does not pass its table's condition", path.where && [" ", code(path.where)], "."];
    default:
      return [who, " needs ", parent, ", and no row with that is in an instance. ", code("iidfinder explain"), " searches further."];
  }
}

function verdict(store, place, expected, isThere) {
  const holders = [listed(place.iids.slice(0, NAMED_INSTANCES).map((iid) => instanceLink(place.lu, iid))),
    (place.more || place.iids.length > NAMED_INSTANCES) && " and others"];
  switch (place.state) {
    case "member":
      if (expected === undefined) return notice("good", bold("It is on ", holders, "."));
      if (isThere) return notice("good", bold("It is on ", instanceLink(place.lu, expected), "."));
      return notice("warn", bold("It is on ", holders, ", not on ", instanceLink(place.lu, expected), ". "), "Its links lead there, as below.");
    case "orphan":
      return notice("warn", bold("It is an orphan. "), place.paths.length > 0 && whyOrphan(store, place, place.paths[0]));
    case "deleted":
      return notice("warn", bold("It was deleted "), "at ", moment(place.last_change.deleted_at), ".");
    case "reference":
      return notice("good", bold("It is a reference row, "), "which belongs to no instance.");
    default:
      return notice("bad", bold("The store has no such row. "), whyAbsent(store, place));
  }
}

function whyAbsent(store, place) {
  const letters = link("dead-letters", {}, counted(store.dead_letters, "dead letter"));
  const leads = [
    store.writer !== "running" && (store.paused ? "Ingest is paused. " : "No consumer is running. "),
    store.lag > 0 && `The store is ${counted(store.lag, "message")} behind. `,
    store.dead_letters > 0 && ["Its message may be among the ", letters, ". "],
    store.incomplete_history.length > 0 && ["Some tables' ", link("overview", {}, "history is incomplete"), ". "],
    place.last_change && "Its table was truncated, as below. ",
  ];
  return leads.some(Boolean) ? leads : "Nothing is behind or set aside, so check the key, and then the connector.";
}

function chain(store, place, path) {
  const steps = path.steps.map((step) => [
    element("li.node", bold(step.table), rowLink(findTable(store, place.lu, step.table), step.key, pairs(step.key))),
    element("li.arrow", pairs(step.link)),
  ]);
  const end =
    path.end === "instance"
      ? element("li.node.good", bold("instance"), instanceLink(place.lu, path.iid))
      : path.parent
        ? element("li.node.missing", bold(path.parent.table), path.parent.deleted ? "deleted" : "missing")
        : element("li.node.missing", bold("stops here"), path.end.replace("_", " "));
  return element("div.scroll", element("ol.chain", steps, end));
}

function lastChange(change) {
  return [
    element("h3", "Last change"),
    facts([
      ["Source", change.source && [change.server, change.source].filter(Boolean).join(" / ")],
      ["Position", change.position ?? (change.after_position && `after ${change.after_position}`)],
      ["Source time", change.time && moment(change.time)],
      ["Partition", change.partition],
      ["Commit", change.commit],
      ["From", change.snapshot ? "a snapshot" : change.dead_letter && `dead letter ${change.dead_letter}, retried`],
    ]),
  ];
}

/** A row can be in more instances than one answer lists, so this asks from just before that IID. */
async function pathTo(question, place, iid) {
  const find = (where) => where?.paths.find((path) => path.iid === iid);
  if (find(place) || !place.more) return find(place);
  const points = [...iid].map((character) => character.codePointAt(0));
  const after = String.fromCodePoint(...points.slice(0, -1), points.at(-1) - 1, 0x10ffff);
  return find((await ask("explain", { ...question, table: `${place.lu}.${place.table}`, after })).places[0]);
}

export async function explain({ store }, { table, key, iid, after }) {
  const question = { store: store.name, table, key };
  const { places } = await ask("explain", { ...question, after });
  return Promise.all(
    places.map(async (place) => {
      const expected = iid && (await pathTo(question, place, iid));
      return card(
        [element("span", place.table, " ", pairs(place.key)), place.lu && muted(`in ${place.lu}`)],
        verdict(store, place, iid, Boolean(expected)),
        place.incomplete && notice("warn", bold("It is incomplete. "), `No value has come for: ${place.incomplete.join(", ")}.`),
        (expected ? [expected] : place.paths).map((path) => chain(store, place, path)),
        place.more && !expected && element("p", link("explain", { table, key, after: place.iids.at(-1) }, "More instances")),
        place.last_change && lastChange(place.last_change),
      );
    }),
  );
}
