// Teaching an agent.

import { PageFrame } from "./page-frame/frame.js";

const form = document.getElementById("teaching");
const frameRoot = document.getElementById("page-frame");
const list = document.getElementById("link");
const said = document.getElementById("like");
const LINK = "[data-gatherer-link]:not([data-gatherer-link='#'])";
const TARGET = `${LINK}, form[data-form] :is(input, select, button, label)`;
const frame = frameRoot && new PageFrame(frameRoot, ({ element }) => element.closest(TARGET));
const linksNumbered = (numbers) =>
  [...(frame.content?.page.querySelectorAll(LINK) ?? [])].filter((link) => numbers.includes(link.dataset.gathererLink));

function allowButtons() {
  for (const button of form.querySelectorAll("[data-needs-link]")) button.disabled = !list.value;
}

function mark(name, numbers) {
  frame.mark(name, linksNumbered(numbers).map((shape) => ({ shape, style: `${name} tint-0` })));
}

async function showChoice() {
  const chosen = list.value;
  allowButtons();
  mark("picked", [chosen]);
  mark("alike", []);
  said.textContent = chosen ? "Looking for links like it…" : "";
  if (!chosen) return;
  const found = await fetch(form.dataset.like, { method: "POST", body: new FormData(form) })
    .then((response) => response.json())
    .catch(() => null);
  if (list.value !== chosen) return;
  mark("alike", found?.links.map(String) ?? []);
  if (!found) said.textContent = "The links like it could not be found. Reload the page.";
  else if (found.pages > 1) said.textContent = `All like it: ${found.pages} pages, highlighted.`;
  else said.textContent = "No other link is like it.";
}

function openForm(name) {
  const panel = form.querySelector(`[data-press="${name}"]`);
  panel.open = true;
  panel.querySelector("input, select, button").focus();
}

function pick({ detail: { element } }) {
  const link = element.closest(LINK);
  if (!link) return openForm(`form-${element.closest("form[data-form]").dataset.form}`);
  list.value = link.dataset.gathererLink;
  showChoice();
  form.querySelector("[data-needs-link]").focus();
}

if (frame) {
  const { address, page } = form.elements;
  frame.addEventListener("pick", pick);
  frame.addEventListener("load", () => list?.value && showChoice());
  frame.show(form.dataset.frame, { address: address.value, page: page.value }, "post");
}

if (list) {
  allowButtons();
  list.addEventListener("change", () => {
    showChoice();
    for (const link of linksNumbered([list.value])) frame.scrollTo(link);
  });
}

// All the panels are one form, whose first button Enter would otherwise press.
form.addEventListener("keydown", (event) => {
  const panel = event.target.closest("[data-press]");
  if (event.key !== "Enter" || !panel || !event.target.matches("input, select")) return;
  event.preventDefault();
  form.querySelector(`button[value="${panel.dataset.press}"]`).click();
});

form.addEventListener("submit", () => {
  document.getElementById("working").textContent = "Fetching…";
});

window.addEventListener("pageshow", () => {
  document.getElementById("working").textContent = "";
});
