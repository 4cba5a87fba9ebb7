// A group's lowest price over time, as a line of steps.

import { element, money } from "./elements.js";

const HOUR = 3600e3;
const day = (time) => new Date(time).toLocaleDateString("en", { month: "short", day: "numeric" });

function svg(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, text] of Object.entries(attributes)) node.setAttribute(name, text);
  node.append(...children);
  return node;
}

/** Null if there is no past to show, or it is in several currencies and none is for display. */
export function priceChart(history, display) {
  const points = history.map((point) => ({ time: Date.parse(point.since), amount: display ? point.display_price : point.price }));
  const priced = points.filter((point) => point.amount);
  const currencies = new Set(history.filter((point) => point.price).map((point) => display ?? point.currency));
  const start = points[0]?.time, end = Math.max(Date.now(), points.at(-1)?.time);
  if (!priced.length || currencies.size !== 1 || end - start < HOUR) return null;

  const [currency] = currencies, amounts = priced.map((point) => Number(point.amount));
  const low = Math.min(...amounts), high = Math.max(...amounts);
  const x = (time) => (97 * (time - start)) / (end - start); // The rest shows the present price.
  const y = (amount) => (high > low ? 92 - (84 * (amount - low)) / (high - low) : 50);
  const steps = points.map(({ time, amount }, at) => {
    const until = points[at + 1] ? x(points[at + 1].time) : 100;
    return amount ? `${points[at - 1]?.amount ? "L" : "M"}${x(time)} ${y(amount)}H${until}` : "";
  });
  const label = `The lowest price since ${day(start)} was between ${money(low, currency)} and ${money(high, currency)}.`;
  const labels = (axis, ...texts) => element(`div.${axis}.hint`, {}, [...new Set(texts)].map((text) => element("span", {}, text)));
  return element("div.chart", {},
    labels("amounts", money(high, currency), money(low, currency)),
    svg("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none", role: "img", "aria-label": label }, svg("path", { d: steps.join("") })),
    labels("days", day(start), "Today"));
}
