import { element, having, muted } from "./dom.js";
import { duration, short } from "./words.js";

const WIDTH = 1000;
const HEIGHT = 100;
const LEAST_SPAN_MS = 60_000;
const MOST_TIPS = 90;

function roundUp(value) {
  const unit = 10 ** Math.floor(Math.log10(Math.max(value, 10)));
  return unit * [1, 2, 3, 4, 5, 6, 8, 10].find((times) => times * unit >= value);
}

/** Columns to point at, each of which tells of its highest sample. */
function tips(samples, measure, describe, x) {
  const size = Math.ceil(samples.length / MOST_TIPS);
  const columns = [];
  for (let start = 0; start < samples.length; start += size) {
    const group = samples.slice(start, start + size);
    const highest = group.reduce((best, sample) => (sample[measure] > best[measure] ? sample : best));
    const left = x(samples[Math.max(start - 1, 0)]);
    const tip = element("title", `${new Date(highest.at_ms).toLocaleTimeString()}: ${describe(highest)}`);
    columns.push(having({ x: left, width: x(group.at(-1)) - left, height: HEIGHT }, element("rect", tip)));
  }
  return columns;
}

export function plot(samples, measure, describe) {
  if (samples.length < 2) return element("div.plot.waiting", muted("The plot starts in a few seconds."));
  const end = samples.at(-1).at_ms;
  const span = Math.max(end - samples[0].at_ms, LEAST_SPAN_MS);
  const top = roundUp(Math.max(...samples.map((sample) => sample[measure])));
  const x = (sample) => Math.round(WIDTH * (1 - (end - sample.at_ms) / span));
  const y = (sample) => (HEIGHT * (1 - sample[measure] / top)).toFixed(1);
  const line = `M${samples.map((sample) => `${x(sample)},${y(sample)}`).join("L")}`;
  const picture = element(
    "svg",
    having({ d: `M0,0H${WIDTH}M0,${HEIGHT / 2}H${WIDTH}M0,${HEIGHT}H${WIDTH}` }, element("path.rules")),
    having({ d: `${line}V${HEIGHT}H${x(samples[0])}Z` }, element("path.area")),
    having({ d: line }, element("path.line")),
    tips(samples, measure, describe, x),
  );
  const label = `Now ${describe(samples.at(-1))}`;
  return element(
    "div.plot",
    element("div.scale", [top, top / 2, 0].map((value) => muted(short(value)))),
    having({ viewBox: `0 0 ${WIDTH} ${HEIGHT}`, preserveAspectRatio: "none", role: "img", "aria-label": label }, picture),
    element("div.times", muted(`${duration(span)} ago`), muted("now")),
  );
}
