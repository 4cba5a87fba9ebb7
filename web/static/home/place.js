// After an action, Home comes back scrolled to the same place, with the focus and the message there.

const KEY = "place on home";
const byId = (id) => document.getElementById(id);
const items = () => [...document.querySelectorAll("#inbox .item")];

function remember({ target, submitter, defaultPrevented }) {
  if (defaultPrevented || target.method !== "post" || !target.closest("#home")) return;
  const item = target.closest(".item");
  const part = item ?? submitter?.closest("tr") ?? byId("sites");
  const place = {
    address: location.search,
    id: part.id,
    index: items().indexOf(item),
    top: part.getBoundingClientRect().top,
  };
  sessionStorage.setItem(KEY, JSON.stringify(place));
}

// A bookmarked search is about the list, which a long inbox would hide.
function isFreshSearch() {
  const isReturn = performance.getEntriesByType("navigation")[0]?.type !== "navigate";
  return !isReturn && /[?&](q|state|tag|cause|page)=/.test(location.search);
}

function restore() {
  const place = JSON.parse(sessionStorage.getItem(KEY));
  sessionStorage.removeItem(KEY);
  const messages = document.querySelectorAll("main > .notice");
  if (!place || place.address !== location.search || !messages.length) {
    if (!messages.length && isFreshSearch()) byId("sites").scrollIntoView();
    return;
  }
  const successor = items()[place.index] ?? items().at(-1) ?? byId("inbox");
  const part = byId(place.id) ?? (place.index < 0 ? byId("sites") : successor);
  const box = Object.assign(document.createElement("div"), { className: "floating" });
  const close = Object.assign(document.createElement("button"), { className: "small", textContent: "Close" });
  close.addEventListener("click", () => box.remove());
  box.append(...messages, close);
  byId("home").after(box);
  scrollBy(0, part.getBoundingClientRect().top - place.top);
  (part.querySelector(":scope > .own-action button") ?? part).focus({ preventScroll: true });
}

export function keepPlace() {
  addEventListener("submit", remember);
  restore();
}
