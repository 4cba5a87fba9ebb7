// The results of a search.

import { get } from "./api.js";
import { $, badges, element, picture, plural, prices, shopName } from "./elements.js";
import { FACETS, showFacets } from "./facets.js";
import { FILTERS, address, parameters, priceParameters, value } from "./state.js";

const PAGE = 24;

function card(item, display) {
  const varying = Object.values(item.variant_options ?? {}).filter((choices) => choices.length > 1);
  const options = item.variant_count > 1
    ? [plural(item.variant_count, "variant"), varying.map((choices) => choices.join(", ")).join("; ")].filter(Boolean).join(": ")
    : item.options.map((option) => option.value).join(", ");
  const others = item.offer_count > 1 && element("span.strong", {}, ` · ${plural(item.offer_count, "offer")}`);
  return element("li.card", {},
    picture(item),
    element("div.body", {},
      element("h2", {}, element("a", { href: address({ product: item.key }) }, item.title)),
      options && element("p.hint", {}, options),
      item.near_match && element("p.hint", {}, "A near match"),
      prices(item, display),
      badges(item),
      element("p.hint.seller", {}, shopName(item), others)));
}

function notices(page) {
  const quoted = (words) => words.map((word) => `“${word}”`).join(", ");
  const exactly = element("a", { href: address({ exact: "true" }) }, `Search only for ${quoted([value("q")])}`);
  const said = [
    page.corrected && `Showing results for ${quoted([page.corrected])}. `,
    page.ignored_words?.length && `Nothing has all the words, so these results leave out ${quoted(page.ignored_words)}. `,
  ].filter(Boolean);
  if (said.length) return [element("p.notice", {}, said, exactly)];
  return page.total ? [] : [element("p.empty", {}, "Nothing matches. Try fewer words or filters.")];
}

export async function showListing(signal) {
  const grouped = value("rows") !== "offers";
  const search = [
    ...parameters("q", "exact", "sort", ...FILTERS), ...priceParameters(),
    ["grouped", grouped], ["group_variants", grouped], ["limit", PAGE],
  ];
  const more = $("#more");

  function append(page) {
    $("#results").append(...page.items.map((item) => card(item, page.display_currency)));
    more.hidden = !page.next;
    more.disabled = false;
    more.onclick = async () => {
      more.disabled = true;
      try {
        append(await get("/products", [...search, ["cursor", page.next]], signal));
      } finally {
        more.disabled = false;
      }
    };
  }

  const page = await get("/products", [...search, ["facets", FACETS]], signal);
  $("#total").textContent = `${page.total_estimated ? "About " : ""}${plural(page.total, grouped ? "product" : "offer")}`;
  $("#notices").replaceChildren(...notices(page));
  $("#results").replaceChildren();
  append(page);
  showFacets(page);
  return value("q");
}
