// The results of a search.

import { get } from "./api.js";
import { $, badges, element, picture, plural, prices, shopLink, shopName } from "./elements.js";
import { FACETS, clearFacets, showFacets } from "./facets.js";
import { FILTERS, address, parameters, priceParameters, value } from "./state.js";

const PAGE = 24, MAX_LIMIT = 1000;
let shownSearch;

function card(item, display) {
  const varying = Object.values(item.variant_options ?? {}).filter((choices) => choices.length > 1);
  const options = item.variant_count > 1
    ? [plural(item.variant_count, "variant"), varying.map((choices) => choices.join(", ")).join("; ")].filter(Boolean).join(": ")
    : item.options.map((option) => option.value).join(", ");
  const others = item.offer_count > 1 && element("span.strong.nowrap", {}, `· ${plural(item.offer_count, "offer")}`);
  return element("li.card", {},
    picture(item),
    element("div.body", {},
      element("h2", {}, element("a", { id: `product-${item.key}`, href: address({ product: item.key }) }, item.title)),
      options && element("p.hint", {}, options),
      item.near_match && element("p.hint", {}, "A near match"),
      prices(item, display),
      badges(item),
      element("p.hint.seller", {}, shopName(item), " ", others),
      shopLink(item, ".small")));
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

/** After a failure, so that no other search's results stay. */
export function clearListing() {
  for (const part of ["#total", "#notices", "#results"]) $(part).replaceChildren();
  $("#more").hidden = true;
  clearFacets();
}

export async function showListing(signal) {
  const grouped = value("rows") !== "offers";
  const search = [
    ...parameters("q", "exact", "sort", ...FILTERS), ...priceParameters(),
    ["grouped", grouped], ["group_variants", grouped],
  ];
  const more = $("#more");
  // On the way back from a product, the list is as long as it was.
  const limit = String(search) === shownSearch ? Math.min(Math.max($("#results").children.length, PAGE), MAX_LIMIT) : PAGE;
  more.disabled = true;
  showFacets();

  function append(page) {
    $("#results").append(...page.items.map((item) => card(item, page.display_currency)));
    more.hidden = !page.next;
    more.disabled = false;
    more.onclick = async () => {
      more.disabled = true;
      try {
        append(await get("/products", [...search, ["limit", PAGE], ["cursor", page.next]], signal));
      } finally {
        if (!signal.aborted) more.disabled = false;
      }
    };
  }

  const page = await get("/products", [...search, ["limit", limit], ["facets", FACETS]], signal);
  shownSearch = String(search);
  $("#total").textContent = `${page.total_estimated ? "About " : ""}${plural(page.total, grouped ? "product" : "offer")}`;
  $("#notices").replaceChildren(...notices(page));
  $("#results").replaceChildren();
  append(page);
  showFacets(page);
  return value("q");
}
