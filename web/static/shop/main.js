// A comparison site on Gatherer's public API. Every change goes through the address, and is drawn from it.

import { $ } from "./elements.js";
import { clearListing, showListing } from "./listing.js";
import { clearProduct, showProduct } from "./product.js";
import { NO_FILTERS, NO_PRICE_RANGE, address, go, value } from "./state.js";
import { offerSuggestions } from "./suggestions.js";

const SITE = document.title;
const controls = document.querySelectorAll("[data-state]");
const search = $("#search");
let request, shownProduct;

function showError(error) {
  if (error.name !== "AbortError") Object.assign($("#error"), { textContent: error.message, hidden: false });
}

/** Only the latest address is drawn: the calls for an earlier one are aborted. */
async function render() {
  request?.abort();
  const { signal } = (request = new AbortController());
  const product = value("product");
  search.q.value = value("q");
  for (const control of controls) control.value = value(control.dataset.state);
  $("#main").ariaBusy = "true";
  try {
    const subject = await (product ? showProduct : showListing)(signal);
    document.title = [subject, SITE].filter(Boolean).join(" · ");
    $("#error").hidden = true;
  } catch (error) {
    if (signal.aborted) return;
    (product ? clearProduct : clearListing)();
    showError(error);
  }
  $("#main").ariaBusy = null;
  $("#listing").hidden = Boolean(product);
  $("#product").hidden = !product;
  if (shownProduct !== undefined && product !== shownProduct) {
    const cameFrom = !product && document.getElementById(`product-${shownProduct}`);
    scrollTo(0, 0);
    (cameFrom || $("#main")).focus({ preventScroll: !cameFrom });
  }
  shownProduct = product;
}

search.addEventListener("submit", (event) => {
  event.preventDefault();
  go(address({ ...NO_FILTERS, serves: value("serves"), q: search.q.value.trim(), exact: null, product: null }));
});
$("#place").addEventListener("submit", (event) => event.preventDefault());
for (const control of controls) {
  const name = control.dataset.state;
  // A price range is in one currency.
  control.addEventListener("change", () => go(address({ [name]: control.value, ...(name === "display_currency" && NO_PRICE_RANGE) })));
}
document.addEventListener("click", (event) => {
  const href = event.target.closest("a")?.getAttribute("href");
  if (!href?.startsWith("?") || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  go(href);
});
addEventListener("popstate", render);
addEventListener("statechange", render);
addEventListener("unhandledrejection", (event) => showError(event.reason));

const narrow = matchMedia("(max-width: 52rem)");
narrow.onchange = () => ($("#filters").open = !narrow.matches);
narrow.onchange();
offerSuggestions(search.q, $("#suggestions"));
render();
