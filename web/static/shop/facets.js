// The filters beside the results, and the chips that take one off.

import { $, capitalised, element, money } from "./elements.js";
import { NO_FILTERS, NO_PRICE_RANGE, address, displayCurrency, go, value, values } from "./state.js";

export const FACETS = "category,price,on_sale,availability,condition,brand,option:*";
const LABELS = {
  on_sale: () => "On sale",
  availability: (state) => capitalised(state.replaceAll("_", " ")),
  condition: capitalised,
  category: (category) => levels(category).join(" › "),
  option: (option) => capitalised(option.replace(":", ": ")),
};

const NO_COUNTS = { facets: {}, estimated_facets: [] };
let lastPage = NO_COUNTS;

const same = (a, b) => a.localeCompare(b, "en", { sensitivity: "base" }) === 0;
const without = (name, one) => values(name).filter((each) => !same(each, one));
const levels = (category) => category.split(/\s*[>›]\s*/);
const lastLevel = (category) => levels(category).at(-1);

function choice(id, label, count, checked, changes) {
  const box = element("input", { id, type: "checkbox", checked, onchange: () => go(address(changes)) });
  return element("label.check", {}, box, element("span", {}, label), element("span.count", {}, String(count)));
}

/**
 * Boxes for a parameter that can be repeated. `prefix` is an option's name and its colon.
 * A chosen value keeps its box even if the answer does not count it.
 */
function boxes(name, counted = [], prefix = "") {
  const chosen = values(name).filter((each) => same(each.slice(0, prefix.length), prefix)).map((each) => each.slice(prefix.length));
  const uncounted = chosen.filter((one) => !counted.some((each) => same(each.value, one)));
  return [...counted, ...uncounted.map((one) => ({ value: one, count: "" }))].map((each) => {
    const own = prefix + each.value, others = without(name, own);
    const checked = others.length < values(name).length;
    return choice(`${name}=${own}`, prefix ? each.value : LABELS[name]?.(own) ?? own, each.count, checked, { [name]: checked ? others : [...others, own] });
  });
}

function categories(counted = []) {
  const chosen = value("category"), parent = levels(chosen).slice(0, -1).join(" > ");
  const link = (category, ...text) => element("a.check", { href: address({ category }) }, ...text);
  const below = counted.filter((each) => same(levels(each.value).slice(0, -1).join(" > "), levels(chosen).join(" > ")));
  return [
    ...(chosen ? [link(parent, `‹ ${lastLevel(parent) || "All categories"}`), element("p.check.strong", {}, lastLevel(chosen))] : []),
    ...below.map((each) => link(each.value, element("span", {}, lastLevel(each.value)), element("span.count", {}, String(each.count)))),
  ];
}

function rangeLabel(low, high, currency) {
  return `${money(low || "0", currency)} ${high ? `to ${money(high, currency)}` : "or more"}`;
}

function priceRanges(counted = [], display) {
  return counted.filter((range) => !display || range.currency === display).map(({ min_price, max_price, currency, count }) => {
    const range = { min_price, max_price, currency: display ? "" : currency };
    const checked = Object.entries(range).every(([name, bound]) => value(name) === bound);
    return choice(`price=${min_price}${currency}`, rangeLabel(min_price, max_price, currency), count, checked, checked ? NO_PRICE_RANGE : range);
  });
}

function chips(display, place) {
  const chip = (label, changes) => element("a.chip", { href: address(changes), ariaLabel: `Remove the filter ${label}` }, `${label} ×`);
  const found = ["category", "brand", "option", "condition", "availability", "on_sale"].flatMap((name) =>
    values(name).map((each) => chip(LABELS[name]?.(each) ?? each, { [name]: without(name, each) })));
  if (value("min_price") || value("max_price")) {
    found.push(chip(rangeLabel(value("min_price"), value("max_price"), display || value("currency")), NO_PRICE_RANGE));
  }
  if (value("serves")) found.push(chip(`Serves ${place ?? value("serves")}`, { serves: null }));
  return found.length > 1 ? [...found, element("a", { href: address(NO_FILTERS) }, "Clear all")] : found;
}

export const clearFacets = () => showFacets(NO_COUNTS);

/**
 * With no `page`, the last counts are drawn for the present address. That must happen as soon as the address changes:
 * each box and link holds the address that it leads to, and may be used before the answer comes.
 */
export function showFacets(answer) {
  const page = (lastPage = answer ?? lastPage), display = displayCurrency();
  const facets = { ...page.facets }, focused = document.activeElement.id;
  for (const name of page.estimated_facets) facets[name] = facets[name].map((each) => ({ ...each, count: `about ${each.count}` }));
  const only = (name, wanted) => boxes(name, facets[name]?.filter((each) => each.value === wanted));
  const counted = Object.keys(facets).filter((name) => name.startsWith("option:")).map((name) => name.slice("option:".length));
  const options = [...new Set([...counted, ...values("option").map((option) => option.split(":")[0].toLowerCase())])];
  const sections = [
    ["Category", categories(facets.category)],
    ["Price", priceRanges(facets.price, display)],
    ["Offers", [...only("on_sale", "true"), ...only("availability", "in_stock")]],
    ["Condition", boxes("condition", facets.condition)],
    ["Brand", boxes("brand", facets.brand)],
    ...options.map((name) => [capitalised(name), boxes("option", facets[`option:${name}`], `${name}:`)]),
  ];
  const filled = sections.filter(([, choices]) => choices.length);
  $("#facets").replaceChildren(...filled.map(([title, choices]) => element("fieldset", {}, element("legend", {}, title), choices)));
  $("#chosen").replaceChildren(...chips(display, answer?.serves?.label));
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}
