// Conveniences only: every page works without this script.

document.addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !window.confirm(question)) event.preventDefault();
});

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
