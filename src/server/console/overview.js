// What is wrong, if anything; then whether it keeps up; then what it holds.
import { card, code, element, link, muted, notice, table } from "./dom.js";
import { plot } from "./plot.js";
import { counted, duration, instanceLink, number, sum, tablesOf, waitingRows } from "./words.js";

function warnings(store) {
  return [
    store.paused && notice("bad", element("b", "Paused. "), store.paused),
    store.incomplete_history.map((gap) =>
      notice("warn", element("b", "Incomplete history. "), code([gap.lu, gap.table].filter(Boolean).join(".")), ": ", [gap.lost, gap.awaited].filter(Boolean).join("; ")),
    ),
    store.lus.map((lu) => [
      lu.sync.reasons.filter((group) => group.state === "failed").slice(0, 2).map((group) =>
        notice("bad", element("b", `${counted(group.instances, "sync")} failed`), ", such as ",
          instanceLink(lu.name, group.example), ": ", group.reason),
      ),
      lu.duplicate_roots > 0 &&
        notice("warn", element("b", `${lu.name}: `), `root rows that repeat another's IID: ${number(lu.duplicate_roots)}`),
    ]),
  ];
}

function figure(value, unit) {
  return element("div.figure", element("b", value), muted(unit));
}

function plots(stores, samples) {
  const now = samples.at(-1);
  const backlog = { lag: sum(stores, (store) => store.lag), lag_ms: Math.max(...stores.map((store) => store.lag_ms)) };
  const scope = stores.length > 1 && muted(`all ${stores.length} stores`);
  const behind = (sample) => `messages${sample.lag_ms ? `, ${duration(sample.lag_ms)}` : ""} behind`;
  return element(
    "div.plots",
    card(["Throughput", scope], figure(now ? number(now.messages_per_second) : "–", "messages/s"),
      plot(samples, "messages_per_second", (sample) => `${number(sample.messages_per_second)} messages/s`)),
    card(["Lag", scope], figure(number(backlog.lag), behind(backlog)),
      plot(samples, "lag", (sample) => `${number(sample.lag)} ${behind(sample)}`)),
  );
}

function tile(title, count, tone, page) {
  const value = element(count && tone ? `b.${tone}` : "b", number(count));
  const node = page ? link(page, {}, muted(title), value) : element("div", muted(title), value);
  node.classList.add("card", "tile");
  return node;
}

function tiles(store) {
  return element(
    "div.tiles",
    tile("Instances", store.instances, null, "instances"),
    tile("Orphans", waitingRows(store), "warn", "orphans"),
    tile("Dead letters", store.dead_letters, "bad", "dead-letters"),
    tile("Syncs due", sum(store.lus, (lu) => lu.sync.due)),
    tile("Syncs failed", sum(store.lus, (lu) => lu.sync.failed), "bad"),
    tile("Messages", store.messages),
  );
}

function branch(tables, table, rates) {
  const children = tables.filter((each) => each.parent === table.name);
  const joins = Object.entries(table.link ?? {}).map(([own, parent]) => `${own} → ${parent}`).join(", ");
  const rate = rates.get(table.id);
  const orphans = table.looked_up
    ? muted(`${number(table.orphans)} unused`)
    : link("orphans", { table: table.id }, element("span.warn", counted(table.orphans, "orphan")));
  return element(
    "li",
    element(
      "div.node",
      element("div.line", element("b", table.name), rate > 0 && element("span.rate", `${number(rate)}/s`)),
      element("div.join", joins || table.source),
      element("div.line", element("span", counted(table.rows, "row")), table.orphans > 0 && orphans),
      table.incomplete > 0 && element("div.warn", `${number(table.incomplete)} incomplete`),
      table.changes === 0 && element("div.warn", "no message yet"),
    ),
    children.length > 0 && element("ul", children.map((child) => branch(tables, child, rates))),
  );
}

function unit(store, lu, rates) {
  const tables = tablesOf(store).filter((each) => each.lu === lu.name);
  const reasons = lu.sync.reasons.map((group) => [
    element(group.state === "failed" ? "span.bad" : "span", group.state),
    number(group.instances), instanceLink(lu.name, group.example), group.reason,
  ]);
  return card(
    [link("instances", { lu: lu.name }, lu.name), muted(counted(lu.instances, "instance"))],
    element("div.scroll", element("ul.tree", branch(tables, tables[0], rates))),
    reasons.length > 0 && table(["Sync", "Instances#", "Such as", "Reason"], reasons),
  );
}

function topicLine({ topic, partitions, lag }) {
  const worst = partitions.reduce((most, each) => (each.lag > most.lag ? each : most));
  return [
    code(topic),
    partitions.length,
    partitions.some((each) => each.lag !== null) ? number(lag) : "–",
    lag > 0 && `partition ${worst.partition}, at offset ${number(worst.offset)}`,
  ];
}

function streams(store) {
  const topics = [...Map.groupBy(store.partitions, (partition) => partition.topic)]
    .map(([topic, partitions]) => ({ topic, partitions, lag: sum(partitions, (each) => each.lag ?? 0) }))
    .toSorted((left, right) => right.lag - left.lag)
    .map(topicLine);
  const passed = store.passed_over.map((each) => [each.what, number(each.messages)]);
  const references = store.references.map((each) => [each.name, number(each.rows)]);
  return element(
    "div.plots",
    topics.length > 0 && card("Topics", table(["Topic", "Partitions#", "Lag#", "Furthest behind"], topics)),
    passed.length > 0 && card("Passed over", table(["What", "Messages#"], passed)),
    references.length > 0 && card("References", table(["Table", "Rows#"], references)),
  );
}

export function overview({ stores, store, samples, rates }) {
  return [warnings(store), tiles(store), plots(stores, samples), store.lus.map((lu) => unit(store, lu, rates)), streams(store)];
}
