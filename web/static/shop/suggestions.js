// The search box's completions, as an ARIA combobox: arrows choose, Enter searches, Escape closes.

import { get } from "./api.js";
import { element } from "./elements.js";
import { parameters } from "./state.js";

const PAUSE_MS = 80;

export function offerSuggestions(input, list) {
  let active = -1, timer, request;

  function activate(index) {
    active = index;
    [...list.children].forEach((option, at) => option.setAttribute("aria-selected", at === index));
    input.setAttribute("aria-activedescendant", list.children[index]?.id ?? "");
  }

  function show(phrases) {
    list.replaceChildren(...phrases.map((phrase, at) => element("li", { id: `suggestion-${at}`, role: "option" }, phrase)));
    list.hidden = !phrases.length;
    input.setAttribute("aria-expanded", !list.hidden);
    activate(-1);
  }

  function cancel() {
    clearTimeout(timer);
    request?.abort();
  }

  function close() {
    cancel();
    show([]);
  }

  async function load() {
    const { signal } = (request = new AbortController());
    try {
      show((await get("/suggest", [["q", input.value], ["limit", 8], ...parameters("serves")], signal)).items);
    } catch {
      if (!signal.aborted) show([]); // The search itself will say what is wrong.
    }
  }

  input.addEventListener("input", () => {
    cancel();
    activate(-1);
    timer = setTimeout(load, PAUSE_MS);
  });
  input.addEventListener("keydown", (event) => {
    if (event.isComposing || list.hidden) return;
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const stops = list.children.length + 1; // The typed text is one too.
    if (step || event.key === "Escape") event.preventDefault();
    if (step) activate(((active + 1 + step + stops) % stops) - 1);
    else if (event.key === "Escape") close();
    else if (event.key === "Enter" && active >= 0) input.value = list.children[active].textContent;
  });
  list.addEventListener("mousedown", (event) => event.preventDefault()); // The input keeps the focus.
  list.addEventListener("click", ({ target }) => {
    if (target.parentNode !== list) return;
    input.value = target.textContent;
    input.form.requestSubmit();
  });
  input.addEventListener("blur", close);
  input.form.addEventListener("submit", close);
}
