// The parts that the list and the product page share. Gathered text only ever becomes text nodes.

const STOCK = { in_stock: ["good", "In stock"], out_of_stock: ["bad", "Sold out"], preorder: ["busy", "Preorder"], backorder: ["busy", "Backorder"] };

export const $ = (selector) => document.querySelector(selector);
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const plural = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
export const shopName = (offer) => offer.seller ?? capitalised(offer.site);
const isWebAddress = (text) => /^https?:\/\//i.test(text ?? "");

/** `tag` may have classes, as in `p.hint`. Children that are empty, null or false are left out. */
export function element(tag, properties, ...children) {
  const [name, ...classes] = tag.split(".");
  const node = Object.assign(document.createElement(name), properties);
  node.classList.add(...classes);
  node.append(...children.flat().filter(Boolean));
  return node;
}

export function money(amount, currency) {
  if (!currency || currency === "XXX") return amount;
  return new Intl.NumberFormat("en", { style: "currency", currency }).format(amount);
}

/** An offer's `price` or `total_price` in the display currency, or its own if there is no rate. */
export function shown(offer, field, display) {
  if (offer[field] === null) return null;
  const converted = offer[`display_${field}`];
  if (!converted || display === offer.currency) return money(offer[field], offer.currency);
  return `≈ ${money(converted, display)}`;
}

export function picture(item) {
  return element("span.picture", {}, isWebAddress(item.image) && element("img", { src: item.image, alt: "", loading: "lazy" }));
}

/** The tracking link comes first, as it is what pays the site. An offer may have neither link. */
export function shopLink(offer, style = "") {
  const href = [offer.tracking_url, offer.url].find(isWebAddress);
  const rel = `noreferrer nofollow${href === offer.tracking_url ? " sponsored" : ""}`;
  return href && element(`a.button${style}`, { href, rel, ariaLabel: `Go to shop: ${shopName(offer)}` }, "Go to shop");
}

export function badges(offer) {
  const [style, stock] = STOCK[offer.availability] ?? [];
  const saving = offer.price && offer.regular_price ? Math.floor(100 - (100 * offer.price) / offer.regular_price) : 0;
  return element("p.badges", {},
    stock && element(`span.badge.${style}`, {}, stock),
    offer.condition && offer.condition !== "new" && element("span.badge.warn", {}, capitalised(offer.condition)),
    saving > 0 && element("span.badge.sale", {}, `${saving}% off`));
}

/** The price, what the shop itself asks, the total with shipping, and any lower recent price. */
export function prices(offer, display) {
  if (offer.price === null) return element("div.prices", {}, element("p.muted", {}, "Ask for the price"));
  const own = (amount) => money(amount, offer.currency);
  const [price, total] = ["price", "total_price"].map((field) => shown(offer, field, display));
  const former = offer.regular_price && element("del", {}, own(offer.regular_price));
  const isConverted = price !== own(offer.price);
  const isFree = total && Number(offer.total_price) === Number(offer.price);
  const low = offer.lowest_price_30d;
  return element("div.prices", {},
    element("p", {}, element("strong.price", {}, price), " ", !isConverted && former),
    isConverted && element("p.hint", {}, `${own(offer.price)} at the shop `, former),
    offer.includes_tax === false && element("p.hint", {}, "Before tax"),
    element("p.hint", {}, isFree ? "Free shipping" : total ? `${total} with shipping` : "Shipping not stated"),
    low && Number(low) < Number(offer.price) && element("p.hint", {}, `30-day low: ${own(low)}`));
}
