// Keeps the status fresh, and shows the page that the address names.
import { ask, hasToken, keepToken } from "./api.js";
import { deadLetters } from "./dead-letters.js";
import { addressOf, element, notice, option, update } from "./dom.js";
import { explain } from "./explain.js";
import { instances } from "./instances.js";
import { orphans } from "./orphans.js";
import { overview } from "./overview.js";
import { duration, labelOf, short, tablesOf, waitingRows } from "./words.js";

const REFRESH_MS = 2000;
const BEHIND_MS = 5000;
const PAGES = new Map(Object.entries({ overview, instances, orphans, explain, "dead-letters": deadLetters }));

const byId = (id) => document.getElementById(id);
const why = byId("why");

/** What the pages are drawn from. */
const context = {
  stores: [],
  store: null,
  samples: [],
  rates: new Map(),
  expect: (iid) => (why.elements.iid.value = iid),
};
let refreshedAt = 0;
let latestDrawing = 0;

function address() {
  const [, name, query] = location.hash.match(/^#?([^?]*)\??(.*)/s);
  return { name: PAGES.has(name) ? name : "overview", parameters: Object.fromEntries(new URLSearchParams(query)) };
}

async function draw() {
  const { name, parameters } = address();
  const drawing = ++latestDrawing;
  let content;
  try {
    content = await PAGES.get(name)(context, parameters);
  } catch (error) {
    content = notice("bad", error.message);
  }
  if (drawing !== latestDrawing) return;
  const main = document.querySelector("main");
  const fresh = element(`main.${name}`, content);
  if (name === "overview" && main.className === name) update(main, fresh);
  else main.replaceWith(fresh);
}

function go() {
  const { name, parameters } = address();
  for (const tab of document.querySelectorAll("nav a")) tab.ariaCurrent = tab.hash === `#${name}` ? "page" : null;
  if (!context.store) return;
  if (name === "explain") {
    for (const part of ["table", "key", "iid"]) why.elements[part].value = parameters[part] ?? "";
    hintAtKey();
  }
  draw();
}

function hintAtKey() {
  const table = tablesOf(context.store).find((each) => each.id === why.elements.table.value);
  why.elements.key.placeholder = table?.key.join(":") ?? "key";
}

function offer(select, options) {
  const values = (all) => JSON.stringify([...all].map((each) => each.value));
  if (values(select.options) === values(options)) return;
  const chosen = select.value;
  select.replaceChildren(...options);
  if (options.some((each) => each.value === chosen)) select.value = chosen;
}

function showState(tone, text) {
  byId("state").className = `state ${tone}`;
  if (byId("state").textContent !== text) byId("state").textContent = text;
  document.title = `${text} · iidfinder`;
}

function showHeader(store) {
  if (store.writer === "none") showState("muted", "No consumer");
  else if (store.writer === "paused") showState("bad", "Paused");
  else if (store.lag_ms >= BEHIND_MS) showState("warn", `${duration(store.lag_ms)} behind`);
  else showState("good", "Running");
  byId("orphan-count").textContent = waitingRows(store) ? short(waitingRows(store)) : "";
  byId("letter-count").textContent = store.dead_letters ? short(store.dead_letters) : "";
  const tables = tablesOf(store);
  const options = [...tables.map((table) => option(table.id, labelOf(store, table))), ...store.references.map(({ name }) => option(name))];
  offer(why.elements.table, options);
  hintAtKey();
  why.hidden = false;
}

function ratesSince(earlier, store, elapsedMs) {
  const before = new Map(earlier?.name === store.name ? tablesOf(earlier).map((table) => [table.id, table.changes]) : []);
  return new Map(tablesOf(store).map((table) => [table.id, Math.round(((table.changes - before.get(table.id)) * 1000) / elapsedMs)]));
}

function showTrouble(error) {
  const needsToken = error?.status === 401;
  byId("sign-in").hidden = !needsToken;
  byId("refusal").textContent = needsToken && hasToken() ? "That is not the token." : "";
  byId("trouble").hidden = !error || needsToken;
  document.body.classList.toggle("stale", Boolean(error));
  if (!error) return;
  showState("bad", needsToken ? "Locked" : error.status ? "Not ready" : "Unreachable");
  const age = context.store ? ` What is shown is ${duration(Date.now() - refreshedAt)} old.` : "";
  byId("trouble").textContent = `${error.status ? error.message : "The server does not answer"}.${age}`;
}

async function refresh() {
  try {
    const [{ stores }, { samples }] = await Promise.all([ask("status"), ask("trend")]);
    if (stores.length === 0) throw Object.assign(new Error("The server has no store yet"), { status: 503 });
    offer(byId("store"), stores.map(({ name }) => option(name)));
    byId("store").hidden = stores.length === 1;
    const earlier = context.store;
    const store = stores[byId("store").selectedIndex];
    Object.assign(context, { stores, store, samples, rates: ratesSince(earlier, store, Date.now() - refreshedAt) });
    refreshedAt = Date.now();
    showTrouble(null);
    showHeader(store);
    if (earlier?.name !== store.name || address().name === "overview") go();
  } catch (error) {
    showTrouble(error);
  }
}

why.addEventListener("submit", (event) => {
  event.preventDefault();
  const { table, key, iid } = Object.fromEntries(new FormData(why));
  const target = addressOf("explain", { table, key, iid: iid || null });
  if (location.hash === target) go();
  else location.hash = target;
});
why.elements.table.addEventListener("change", hintAtKey);
byId("store").addEventListener("change", refresh);
byId("sign-in").addEventListener("submit", (event) => {
  event.preventDefault();
  keepToken(event.target.elements.token.value.trim());
  event.target.reset();
  refresh();
});
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.matches("input")) return;
  event.preventDefault();
  why.elements.key.focus();
  why.elements.key.select();
});
addEventListener("hashchange", go);

for (;;) {
  if (!context.store || !document.hidden) await refresh();
  await new Promise((wake) => setTimeout(wake, REFRESH_MS));
}
