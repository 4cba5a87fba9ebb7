// The view builder's conveniences. The form works without them.

let unsaved = false;

document.addEventListener("input", () => (unsaved = true));

window.addEventListener("beforeunload", (event) => {
  if (unsaved) event.preventDefault();
});

// The answer replaces the form, so nothing may be typed while a slow one is awaited.
document.addEventListener("htmx:beforeSend", ({ target, detail }) => {
  if (target.id !== "builder") return;
  unsaved = true;
  if (detail.requestConfig.triggeringEvent?.submitter?.hasAttribute("data-fetches")) wait(true);
});

document.addEventListener("htmx:beforeOnLoad", ({ detail }) => {
  if (detail.xhr.getResponseHeader("HX-Redirect")) unsaved = false;
});

// A node that is redrawn between the press and the release would lose its click.
document.addEventListener("htmx:beforeSwap", ({ target, detail }) => {
  if (target.id === "drawing" && target.querySelector(".vertex:active")) detail.shouldSwap = false;
});

document.addEventListener("htmx:responseError", ({ detail }) => {
  const page = new DOMParser().parseFromString(detail.xhr.responseText, "text/html");
  fail(page.querySelector("main p")?.textContent ?? `The server answered ${detail.xhr.status}.`);
});

document.addEventListener("htmx:sendError", () => fail("The server cannot be reached. Try again."));

function wait(waiting) {
  document.getElementById("builder").inert = waiting;
  document.getElementById("fetching").hidden = !waiting;
}

function fail(message) {
  wait(false);
  Object.assign(document.getElementById("refusal"), { textContent: message, hidden: false });
}
