// The page's whole state is its address, mostly under the API's own parameter names.

export const FILTERS = ["category", "brand", "option", "condition", "availability", "on_sale", "min_price", "max_price", "currency", "serves"];
export const NO_FILTERS = Object.fromEntries(FILTERS.map((name) => [name, null]));
export const NO_PRICE_RANGE = { min_price: null, max_price: null, currency: null };
const DEFAULTS = { display_currency: "EUR", ship_to: "DE", rows: "products", sort: "relevance" };

const current = () => new URLSearchParams(location.search);
export const values = (name) => current().getAll(name).filter(Boolean);
export const value = (name) => values(name)[0] ?? DEFAULTS[name] ?? "";

/** The address after some changes. Each gives a name its value, a list of values, or null. */
export function address(changes) {
  const state = current();
  for (const [name, given] of Object.entries(changes)) {
    state.delete(name);
    for (const each of [given].flat()) if (each && each !== DEFAULTS[name]) state.append(name, each);
  }
  return `?${state}`;
}

export function go(href) {
  if (href !== (location.search || "?")) history.pushState(null, "", href);
  dispatchEvent(new Event("statechange"));
}

/** The API parameters for the parts of the state with these names. */
export const parameters = (...names) => names.flatMap((name) => values(name).map((each) => [name, each]));

/** Empty if each offer is shown in its shop's own. */
export const displayCurrency = () => (value("display_currency") === "own" ? "" : value("display_currency"));
export const priceParameters = () => [["ship_to", value("ship_to")], ["display_currency", displayCurrency()]];
