// The editor of an agent's steps: picking in the page, and showing what each step reaches.

import { PageFrame } from "./page-frame/frame.js";

const LINK = "[data-gatherer-link]:not([data-gatherer-link='#'])";
const TARGET = `${LINK}, form[data-form] :is(input, select, textarea, button, label)`;
const KEPT_CHECK = "checked steps";

const form = document.getElementById("teaching");
const panel = document.getElementById("panel");
const result = document.getElementById("check-result");
const frameRoot = document.getElementById("page-frame");
const { target, way, draft } = form.elements;
const frame = frameRoot && new PageFrame(frameRoot, ({ element }) => element.closest(TARGET));
let alike = [];
let isWayChosen = false;
let isTouched = form.dataset.action === "refused";

async function ask(url, more = {}) {
  const body = new FormData(form);
  for (const [name, value] of Object.entries(more)) body.set(name, value);
  const response = await fetch(url, { method: "POST", body, headers: { "HX-Request": "true" } });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

function elementsFor(name) {
  const [kind, number] = name.split("-");
  const selector = kind === "form" ? `form[data-form="${number}"]` : `[data-gatherer-link="${number}"]`;
  return [...(frame.content?.page.querySelectorAll(selector) ?? [])];
}

function mark(group, names) {
  frame.mark(group, names.flatMap(elementsFor).map((shape) => ({ shape, style: `${group} tint-0` })));
}

function showChoices() {
  const part = target.value.startsWith("link") ? "link" : target.value;
  panel.classList.toggle("picked", Boolean(part));
  for (const each of panel.querySelectorAll("[data-for]")) each.hidden = each.dataset.for !== part;
  for (const each of panel.querySelectorAll("[data-way]")) each.hidden = each.dataset.way !== way.value;
  mark("picked", [target.value]);
  mark("alike", ["all", "named"].includes(way.value) ? alike : []);
}

// With `suggests`, the likeliest thing to do with the link is chosen too.
async function showTarget(suggests) {
  const chosen = target.value;
  const said = document.getElementById("like");
  alike = [];
  showChoices();
  if (!chosen.startsWith("link")) return;
  said.textContent = "Looking for links like it…";
  const found = await ask(form.dataset.like).then((response) => response.json(), () => null);
  if (target.value !== chosen) return;
  if (!found) return (said.textContent = "The links like it could not be counted.");
  said.textContent = found.pages > 1 ? `This page has ${found.pages} links like it.` : "No other link is like it.";
  alike = found.links.map((number) => `link-${number}`);
  if (suggests && !isWayChosen) way.value = found.way;
  showChoices();
}

async function pick({ detail: { element } }) {
  const link = element.closest(LINK);
  target.value = link ? `link-${link.dataset.gathererLink}` : `form-${element.closest("form[data-form]").dataset.form}`;
  [isWayChosen, isTouched] = [false, true];
  await showTarget(true);
  const choices = panel.querySelector("[data-for]:not([hidden])");
  const first = link ? choices.querySelector(":checked") : choices?.querySelector("input, select");
  document.getElementById("apply").scrollIntoView({ block: "nearest" });
  first?.focus();
}

function showCheck(html) {
  const parts = new DOMParser().parseFromString(html, "text/html").body.children;
  for (const part of parts) document.getElementById(part.id).replaceChildren(...part.childNodes);
}

// The result is kept, so that moving between the steps does not ask the site again.
async function check({ afresh, long }) {
  const steps = form.dataset.check + draft.value;
  const kept = JSON.parse(sessionStorage.getItem(KEPT_CHECK));
  if (!afresh && kept?.steps === steps && !kept.fails) return showCheck(kept.html);
  result.textContent = "Checking what the steps reach…";
  const shownSamples = [...form.querySelectorAll("[name^=sample-]")].map((each) => [each.name, each.defaultValue]);
  try {
    const html = await (await ask(form.dataset.check, { ...Object.fromEntries(shownSamples), ...(long && { long }) })).text();
    showCheck(html);
    sessionStorage.setItem(KEPT_CHECK, JSON.stringify({ steps, html, fails: Boolean(failure()) }));
  } catch (error) {
    result.textContent = `The steps could not be checked. ${error.message}`;
  }
}

const failure = () => result.querySelector("[data-fails]")?.textContent;

function doubtAboutSaving() {
  if (isTouched && target?.value) return "The open step is not finished. Save without it?";
  return failure() && `${failure()} Save all the same?`;
}

if (frame) {
  // On a narrow screen the page goes inside the list, right above the choices for its step.
  if (matchMedia("(max-width: 60rem)").matches) panel.querySelector("h3").after(frameRoot.parentElement);
  const { address, page } = form.elements;
  frame.show(form.dataset.frame, { address: address.value, page: page.value }, "post");
}

if (target) {
  frame.addEventListener("pick", pick);
  frame.addEventListener("load", () => {
    showChoices();
    for (const each of elementsFor(target.value)) frame.scrollTo(each);
  });
  panel.addEventListener("change", (event) => {
    if (!event.target.name) return;
    isTouched = true;
    isWayChosen = event.target.name === "way";
    if (event.target !== target) return showChoices();
    showTarget(true);
    for (const each of elementsFor(target.value)) frame.scrollTo(each);
  });
  showTarget(false);
}

// All the parts are one form, whose first button Enter would otherwise press.
form.addEventListener("keydown", (event) => {
  const part = event.target.closest("[data-press]");
  if (event.key !== "Enter" || !part || !event.target.matches("input")) return;
  event.preventDefault();
  form.querySelector(`button[value="${part.dataset.press}"]`).click();
});

form.addEventListener("click", ({ target: button }) => {
  if (button.id === "save") button.dataset.confirm = doubtAboutSaving() || "";
  if (!button.matches("button[data-check]")) return;
  result.focus();
  check({ afresh: true, long: button.dataset.check });
});

const wrong = form.querySelector(".form-error, [aria-invalid=true], [autofocus]");
if (wrong || form.dataset.action !== "open") (wrong ?? panel).focus();
if (form.dataset.check) check({ afresh: "afresh" in form.dataset });
