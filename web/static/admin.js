// Conveniences only: every page works without this script.

document.addEventListener("click", async (event) => {
  const button = event.target.closest("[data-copy], [data-save]");
  if (!button) return;
  const code = button.closest("figure").querySelector("code");
  if (button.dataset.save) {
    const href = URL.createObjectURL(new Blob([code.textContent]));
    Object.assign(document.createElement("a"), { href, download: button.dataset.save }).click();
  } else if (navigator.clipboard) {
    await navigator.clipboard.writeText(code.textContent);
    button.textContent = "Copied";
  } else {
    getSelection().selectAllChildren(code); // Browsers give plain HTTP no clipboard.
  }
});

document.addEventListener("keydown", (event) => {
  const search = document.querySelector("input[type=search]");
  if (event.key === "/" && search && !event.target.matches("input, textarea, select")) {
    event.preventDefault();
    search.focus();
  }
});

document.addEventListener("change", (event) => {
  const name = event.target.dataset.selectAll;
  if (name) for (const box of document.getElementsByName(name)) box.checked = event.target.checked;
});

for (const button of document.querySelectorAll("[data-back]")) {
  button.hidden = history.length < 2;
  button.addEventListener("click", () => history.back());
}

// htmx leaves the page as it is when a request fails, so the failure is shown here.
{
  const failure = document.getElementById("request-failure");
  let failedElement = null;
  failure.querySelector("button").addEventListener("click", () => (failure.hidden = true));

  document.addEventListener("htmx:afterRequest", ({ detail: { elt, successful } }) => {
    if (successful && (elt === failedElement || !failedElement?.isConnected)) failure.hidden = true;
  });
  for (const name of ["htmx:responseError", "htmx:sendError", "htmx:timeout"]) {
    document.addEventListener(name, ({ detail: { elt, xhr } }) => {
      const isExplained = xhr.getResponseHeader("Content-Type")?.startsWith("text/plain");
      const cause = xhr.status ? `That failed with status ${xhr.status}.` : "The server is not answering.";
      failure.firstElementChild.textContent = isExplained ? xhr.responseText : cause;
      failure.hidden = false;
      failedElement = elt;
    });
  }
}
