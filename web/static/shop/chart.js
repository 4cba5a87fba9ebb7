// A group's lowest price over time, as a line of steps between two axes.

import { element, money } from "./elements.js";

const HOUR = 3600e3;
const HOUR_STEPS = [1, 2, 3, 6, 12, 24, 48, 96, 168, 336, 672];
const MAX_INTERVALS = 4;
const day = (time) => new Date(time).toLocaleDateString("en", { month: "short", day: "numeric" });

function svg(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, text] of Object.entries(attributes)) node.setAttribute(name, text);
  node.append(...children);
  return node;
}

/** Round amounts that cover a range, from the lowest. */
function amountTicks(low, high, currency) {
  const digits = new Intl.NumberFormat("en", { style: "currency", currency: currency ?? "XXX" }).resolvedOptions().maximumFractionDigits;
  const margin = low === high ? Math.max(low / 20, 10 ** -digits) : 0;
  const least = Math.max((high - low + 2 * margin) / MAX_INTERVALS, 10 ** -digits), power = 10 ** Math.floor(Math.log10(least));
  const step = [1, 2, 5, 10].map((each) => each * power).find((each) => each >= least);
  const first = Math.max(Math.floor((low - margin) / step), 0), last = Math.ceil((high + margin) / step);
  return Array.from({ length: last - first + 1 }, (_, at) => Number(((first + at) * step).toFixed(digits)));
}

/** Whole hours or midnights, in the shopper's time, each with its label. */
function timeTicks(start, end) {
  const step = HOUR_STEPS.find((hours) => hours * HOUR * MAX_INTERVALS >= end - start) ?? HOUR_STEPS.at(-1);
  const ticks = [], time = new Date(start);
  for (time.setHours(0, 0, 0, 0); time <= end; time.setHours(time.getHours() + step)) {
    if (time >= start) ticks.push([Number(time), time.getHours() ? `${time.getHours()}:00` : day(time)]);
  }
  return ticks;
}

/** Null if there is no past to show, or it is in several currencies and none is for display. */
export function priceChart(history, display) {
  const points = history.map((point) => ({ time: Date.parse(point.since), amount: display ? point.display_price : point.price }));
  const priced = points.filter((point) => point.amount);
  const currencies = new Set(history.filter((point) => point.price).map((point) => display ?? point.currency));
  const start = points[0]?.time, end = Math.max(Date.now(), points.at(-1)?.time);
  if (!priced.length || currencies.size !== 1 || end - start < HOUR) return null;

  const [currency] = currencies, amounts = priced.map((point) => Number(point.amount));
  const low = Math.min(...amounts), high = Math.max(...amounts), levels = amountTicks(low, high, currency);
  const x = (time) => (97 * (time - start)) / (end - start); // The rest shows the present price.
  const y = (amount) => 100 - (100 * (amount - levels[0])) / (levels.at(-1) - levels[0]);
  const steps = points.map(({ time, amount }, at) => {
    const until = points[at + 1] ? x(points[at + 1].time) : 100;
    return amount ? `${points[at - 1]?.amount ? "L" : "M"}${x(time)} ${y(amount)}H${until}` : "";
  });
  const grid = levels.map((level) => svg("line", { x1: 0, x2: "100%", y1: `${y(level)}%`, y2: `${y(level)}%` }));
  const times = timeTicks(start, end).flatMap(([time, text]) => [
    svg("line", { x1: `${x(time)}%`, x2: `${x(time)}%`, y1: 0, y2: "103%" }),
    svg("text", { x: `${x(time)}%`, y: "100%", dy: "1.6em" }, text),
  ]);
  const line = svg("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none" }, svg("path", { d: steps.join("") }));
  const label = `The lowest price since ${day(start)} was between ${money(low, currency)} and ${money(high, currency)}.`;
  return element("div.chart", {},
    element("div.amounts", {}, levels.map((level) => element("span", {}, String(money(level, currency))))),
    svg("svg", { role: "img", "aria-label": label }, ...grid, ...times, line),
    element("p.hint", { ariaHidden: "true" }, label));
}
