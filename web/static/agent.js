// Teaching an agent. The page in the frame runs no script, so its clicks are read from out here.

const form = document.getElementById("teaching");
const frame = document.getElementById("frame");
const list = document.getElementById("link");
const said = document.getElementById("like");
const framed = () => frame.contentDocument.querySelectorAll("[data-link]");

function allowButtons() {
  for (const button of form.querySelectorAll("[data-needs-link]")) button.disabled = !list.value;
}

function mark(name, numbers) {
  for (const link of framed()) link.classList.toggle(name, numbers.includes(link.dataset.link));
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

function pick(event) {
  const link = event.target.closest?.("[data-link]");
  if (!link || (event.type === "keydown" && event.key !== "Enter")) return;
  event.preventDefault();
  if (link.dataset.link.startsWith("form-")) return openForm(link.dataset.link);
  list.value = link.dataset.link;
  showChoice();
  form.querySelector("[data-needs-link]").focus();
}

function listen() {
  for (const link of framed()) {
    link.tabIndex = 0;
    link.setAttribute("role", "link");
  }
  frame.contentDocument.addEventListener("click", pick);
  frame.contentDocument.addEventListener("keydown", pick);
}

if (frame) {
  listen();
  frame.addEventListener("load", listen);
}

if (list) {
  allowButtons();
  list.addEventListener("change", () => {
    showChoice();
    frame.contentDocument.querySelector(".picked")?.scrollIntoView({ block: "nearest" });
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
