// Keeps Home up to date, and searches as the admin types. Every control works without it.

import { patch } from "./patch.js";
import { keepPlace } from "./place.js";
import { forgetAllMatches, showTicks, watchTicks } from "./ticks.js";

const TYPING_MS = 150;
const home = document.getElementById("home");
const filter = document.getElementById("filter");
let timer;
let afterUpdate = null;
let isPressed = false;

function update() {
  clearTimeout(timer);
  htmx.ajax("GET", location.pathname + location.search, { source: home, swap: "none" }).catch(() => {});
}

// Nothing may move under a pressed finger, and a hidden tab needs no news.
function poll(delay = home.dataset.seconds * 1000) {
  clearTimeout(timer);
  timer = setTimeout(() => (document.hidden || isPressed ? poll(500) : update()), delay);
}

function show(html) {
  const fresh = new DOMParser().parseFromString(html, "text/html").getElementById("home");
  if (!fresh) return;
  if (fresh.dataset.sites === "0") return location.reload();
  const focused = document.activeElement;
  const section = focused.closest("#inbox, #sites");
  patch(home, fresh);
  if (section && focused !== document.activeElement) {
    (focused.isConnected ? focused : section).focus({ preventScroll: true });
  }
  showTicks();
  for (const count of document.querySelectorAll("#menu .count")) {
    count.firstChild.data = home.dataset.waiting;
    count.hidden = home.dataset.waiting === "0";
  }
  afterUpdate?.();
  afterUpdate = null;
}

function search(delay) {
  const query = new URLSearchParams([...new FormData(filter)].filter(([, value]) => value));
  history.replaceState(null, "", `${location.pathname}?${query}`.replace(/\?$/, ""));
  htmx.trigger(home, "htmx:abort");
  forgetAllMatches();
  clearTimeout(timer);
  timer = setTimeout(update, delay);
}

function followInPlace(event) {
  const link = event.target.closest(".pager a, [data-in-place]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const address = link.pathname + link.search;
  if (link.hash) {
    const sites = document.getElementById("sites");
    history.pushState(null, "", address);
    afterUpdate = () => {
      sites.focus({ preventScroll: true });
      sites.scrollIntoView();
    };
  } else {
    const before = link.closest("li").previousElementSibling;
    history.replaceState(null, "", address);
    afterUpdate = () => before.nextElementSibling?.focus({ preventScroll: true });
  }
  update();
}

if (home) {
  document.body.classList.add("has-script");
  home.addEventListener("htmx:afterRequest", ({ detail: { successful, xhr } }) => {
    if (successful) show(xhr.responseText);
    poll();
  });
  home.addEventListener("click", followInPlace);
  home.addEventListener("pointerdown", () => (isPressed = true));
  for (const name of ["pointerup", "pointercancel"]) addEventListener(name, () => (isPressed = false));
  filter.addEventListener("input", ({ target }) => {
    if (target.name === "state") filter.elements.cause?.closest("label").remove();
    search(target.type === "search" ? TYPING_MS : 0);
  });
  filter.addEventListener("submit", (event) => {
    event.preventDefault();
    search(0);
  });
  // Back or Forward may lead to another search. A link within the page does not.
  addEventListener("popstate", () => {
    const query = new URLSearchParams(location.search);
    for (const field of filter.querySelectorAll("select, [type=search]")) field.value = query.get(field.name) ?? "";
    forgetAllMatches();
    update();
  });
  addEventListener("pageshow", (event) => event.persisted && update());
  watchTicks();
  keepPlace();
  poll();
}
