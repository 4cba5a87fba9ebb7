// One product: its variants, every shop's offer, and the history of its lowest price.

import { get } from "./api.js";
import { priceChart } from "./chart.js";
import { $, badges, element, picture, plural, prices, shopLink, shopName } from "./elements.js";
import { address, parameters, priceParameters, value } from "./state.js";

function offerRow(offer, group, best) {
  const isBest = offer.key === group.cheapest?.key && offer.availability !== "out_of_stock";
  return element("li", {},
    element("div", {},
      element("p.strong", {}, shopName(offer), " ", isBest && element("span.badge.sale", {}, best)),
      element("p.hint", {}, offer.title),
      badges(offer)),
    prices(offer, group.display_currency),
    shopLink(offer, isBest ? ".primary" : ""));
}

function variantLinks(item, variants) {
  const link = (each) => element("a.chip", { href: address({ product: each.key }), ariaCurrent: each.key === item.key ? "true" : null },
    each.options.map((option) => option.value).join(", ") || each.title);
  return variants.length > 1 && element("nav.chips", { ariaLabel: "Variants" }, variants.map(link));
}

const backLink = () => element("a.back", { href: address({ product: null }) }, "Back to the results");

/** After a failure, so that no other product's prices stay. */
export const clearProduct = () => $("#product").replaceChildren(backLink());

export async function showProduct(signal) {
  const withShipping = value("sort") === "total_price";
  const item = await get(`/products/${Number(value("product"))}`, {}, signal);
  const [group, variants] = await Promise.all([
    get(`/groups/${item.group}`, [...priceParameters(), ...parameters("serves"), ["sort", withShipping ? "total_price" : "price"]], signal),
    get("/products", { variants_of: item.key, limit: 50 }, signal),
  ]);
  const cheapest = group.items.find((offer) => offer.key === group.cheapest?.key);
  const best = withShipping ? "Cheapest with shipping" : "Cheapest";
  const order = element("a", { href: address({ sort: withShipping ? null : "total_price" }) }, `Compare ${withShipping ? "without" : "with"} shipping`);
  const chart = priceChart(group.history, group.display_currency);
  $("#product").replaceChildren(
    backLink(),
    element("div.hero", {},
      picture(item),
      element("div", {},
        element("p.muted", {}, [item.brand, item.category_path.join(" › ")].filter(Boolean).join(" · ")),
        element("h1", {}, item.title),
        element("p", {}, item.description),
        variantLinks(item, variants.items),
        cheapest && [prices(cheapest, group.display_currency), badges(cheapest), element("p", {}, `At ${shopName(cheapest)} `, shopLink(cheapest, ".small"))],
        group.missing_rates.length && element("p.notice.warn", {}, `With no exchange rate for ${group.missing_rates.join(", ")}, no offer can be called the cheapest.`))),
    element("div.halves", {},
      element("section", {},
        element("div.heading", {}, element("h2", {}, plural(group.items.length, "offer")), order),
        element("ol.card.offers", {}, group.items.map((offer) => offerRow(offer, group, best))),
        element("p.hint", {}, "New offers that can be bought come first.", group.rates_date && ` Prices with ≈ are converted at the rates of ${group.rates_date}.`)),
      element("section", {},
        element("div.heading", {}, element("h2", {}, "Lowest price over time")),
        element("div.card.pad", {}, chart ?? element("p.muted", {}, "There is no history to draw in one currency yet.")))));
  return item.title;
}
