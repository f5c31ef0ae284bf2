import { queryOf } from "./dom.js";

/** A number that JavaScript would round or rewrite, as the server wrote it. */
export class Digits {
  constructor(text) {
    this.text = text;
  }
  toString() {
    return this.text;
  }
  toJSON() {
    return JSON.rawJSON(this.text);
  }
}

function keepDigits(_, value, context) {
  return typeof value === "number" && context && context.source !== String(value) ? new Digits(context.source) : value;
}

export const parse = (text) => JSON.parse(text, keepDigits);
export const hasToken = () => sessionStorage.getItem("token") !== null;
export const keepToken = (token) => sessionStorage.setItem("token", token);

/** Throws an error with the server's message, and a `status` if there was an answer. */
export async function ask(path, parameters = {}, method = "GET") {
  const headers = hasToken() ? { Authorization: `Bearer ${sessionStorage.getItem("token")}` } : {};
  const signal = AbortSignal.timeout(method === "GET" ? 15_000 : 300_000);
  const response = await fetch(`v1/${path}${queryOf(parameters)}`, { method, headers, signal });
  const answer = parse(await response.text());
  if (!response.ok) throw Object.assign(new Error(answer.error), { status: response.status });
  return answer;
}
