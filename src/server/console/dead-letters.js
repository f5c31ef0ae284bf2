import { ask, parse } from "./api.js";
import { card, code, element, facts, field, filter, link, muted, nothing, table } from "./dom.js";
import { counted, duration, moment } from "./words.js";

function laidOut(text) {
  try {
    return JSON.stringify(parse(text), null, 2);
  } catch {
    return text; // which may well be why it is here
  }
}

function part(title, bytes) {
  if (!bytes) return null;
  const notes = [counted(bytes.size, "byte"), bytes.base64 && "in base64", bytes.cut && "cut short"];
  return [element("h3", title, muted(notes.filter(Boolean).join(", "))), element("pre", bytes.base64 ?? laidOut(bytes.text))];
}

async function one(store, id) {
  const letter = await ask(`dead-letters/${encodeURIComponent(id)}`, { store: store.name });
  return card(
    [`Dead letter ${letter.id}`, link("dead-letters", {}, "All dead letters")],
    element("div.notice.bad", letter.reason),
    facts([
      ["Origin", code(letter.origin)],
      ["Kept", moment(letter.at)],
      ["Once the cause is mended", code(`iidfinder dead-letters retry --store DIR ${letter.id}`)],
    ]),
    part("Headers", letter.headers), part("Key", letter.key), part("Value", letter.value),
  );
}

export async function deadLetters({ store }, { id, after, reason, origin }) {
  if (id) return one(store, id);
  const page = await ask("dead-letters", { store: store.name, after, reason, origin });
  const rows = page.letters.map((letter) => [
    link("dead-letters", { id: letter.id }, letter.id),
    link("dead-letters", { id: letter.id }, element("span.value", letter.reason)),
    code(letter.origin),
    duration(Date.now() - new Date(letter.at)),
  ]);
  return card(
    [
      counted(page.total, "dead letter"),
      filter("dead-letters", {}, field("reason", "Reason has", reason), field("origin", "Origin has", origin), element("button", "Filter")),
    ],
    rows.length > 0
      ? table(["Id#", "Reason", "Origin", "Age#"], rows)
      : nothing(page.total === 0 ? "No message has been set aside." : page.next ? "None of those searched so far matches." : "None matches."),
    page.next !== null && element("p", link("dead-letters", { after: page.next, reason, origin }, "Next")),
  );
}
