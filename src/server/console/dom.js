// Builds elements. Text only ever becomes a text node, and the page's policy forbids parsing markup.

const SVG_TAGS = new Set(["svg", "path", "rect", "title"]);

/** `name` is a tag and its classes, as in "span.muted". Children that are null or false are left out. */
export function element(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const node = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  if (classes.length) node.classList.add(...classes);
  for (const child of children.flat(Infinity)) {
    if (child !== null && child !== undefined && child !== false) node.append(child);
  }
  return node;
}

export function having(attributes, node) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

export function queryOf(parameters) {
  const given = Object.entries(parameters).filter(([, value]) => value !== null && value !== undefined);
  return given.length ? `?${new URLSearchParams(given)}` : "";
}

export const addressOf = (page, parameters = {}) => `#${page}${queryOf(parameters)}`;

export function link(page, parameters, ...children) {
  return having({ href: addressOf(page, parameters) }, element("a", children));
}

export function button(label, action) {
  const node = having({ type: "button" }, element("button", label));
  node.addEventListener("click", () => action(node));
  return node;
}

/** A form that goes to `page`, with its filled fields added to `parameters`. */
export function filter(page, parameters, ...children) {
  const form = element("form.filter", children);
  const go = (event) => {
    event.preventDefault();
    const filled = [...new FormData(form)].filter(([, value]) => value !== "");
    location.hash = addressOf(page, { ...parameters, ...Object.fromEntries(filled) });
  };
  form.addEventListener("submit", go);
  for (const select of form.querySelectorAll("select")) select.addEventListener("change", go);
  return form;
}

export function field(name, placeholder, value) {
  const attributes = { name, placeholder, "aria-label": placeholder, value: value ?? "", autocomplete: "off" };
  return having(attributes, element("input"));
}

export const option = (value, label = value) => having({ value }, element("option", label));

export function choice(name, options, chosen) {
  const select = having({ name, "aria-label": name }, element("select", options));
  if (chosen) select.value = chosen;
  return select;
}

/** A heading that ends in "#" is that of a column of numbers. */
export function table(headings, rows) {
  const kind = (column) => (headings[column].endsWith("#") ? ".number" : "");
  return grid(
    headings.map((heading, column) => element(`th${kind(column)}`, heading.replace(/#$/, ""))),
    rows.map((row) => row.map((cell, column) => element(`td${kind(column)}`, cell))),
  );
}

export function grid(headings, rows) {
  const body = element("tbody", rows.map((cells) => element("tr", cells)));
  return element("div.scroll", element("table", element("thead", element("tr", headings)), body));
}

export function facts(pairs) {
  const known = pairs.filter(([, value]) => value !== undefined && value !== null);
  return element("dl.facts", known.map(([name, value]) => element("div", element("dt", name), element("dd", value))));
}

export const card = (title, ...children) => element("section.card", element("h2", title), children);
export const notice = (tone, ...children) => element(`div.notice.${tone}`, children);
export const code = (...text) => element("code", text);
export const muted = (...text) => element("span.muted", text);
export const nothing = (text) => element("p.nothing", text);

/** Makes `node` like `model` with few changes, so that a refresh keeps focus, selection and scroll. */
export function update(node, model) {
  if (node.isEqualNode(model)) return;
  if (node.nodeName !== model.nodeName || !node.attributes || node.childNodes.length !== model.childNodes.length) {
    node.replaceWith(model);
    return;
  }
  for (const name of node.getAttributeNames()) if (!model.hasAttribute(name)) node.removeAttribute(name);
  for (const { name, value } of model.attributes) node.setAttribute(name, value);
  const children = [...node.childNodes];
  [...model.childNodes].forEach((child, index) => update(children[index], child));
}
