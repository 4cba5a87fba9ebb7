// The ticked sites. They stay ticked through searches, pages and updates of the list.

const names = new Set();
const byId = (id) => document.getElementById(id);
const boxes = () => [...document.querySelectorAll("#site-table input[name=site]")];
const allMatches = () => document.querySelector("#bulk [name=matching]");

export function showTicks() {
  if (!byId("toolbar")) return;
  const isAll = Boolean(allMatches()?.checked);
  for (const box of boxes()) box.checked = isAll || names.has(box.value);
  const shown = boxes().filter((box) => box.checked).length;
  const count = isAll ? Number(allMatches().dataset.count) : names.size;
  const elsewhere = count > shown ? `, ${(count - shown).toLocaleString("en")} not shown` : "";
  const text = count ? `${count.toLocaleString("en")} ticked${elsewhere}` : "Tick this page";
  if (byId("ticked").textContent !== text) byId("ticked").textContent = text;
  byId("tick-page").checked = count > 0;
  byId("tick-page").indeterminate = count > 0 && shown < Math.max(boxes().length, 1);
  document.body.classList.toggle("has-ticks", count > 0);
}

// "All that match" was said of another search.
export function forgetAllMatches() {
  if (allMatches()) allMatches().checked = false;
  showTicks();
}

export function watchTicks() {
  const form = byId("bulk");
  let last = null;

  form.addEventListener("click", ({ target, shiftKey }) => {
    if (target.type !== "checkbox") return;
    const shown = boxes();
    if (target.name === "site") {
      if (allMatches()?.checked) shown.forEach((box) => names.add(box.value));
      const ends = [target, shiftKey && last?.isConnected ? last : target].map((box) => shown.indexOf(box));
      for (const box of shown.slice(Math.min(...ends), Math.max(...ends) + 1)) {
        names[target.checked ? "add" : "delete"](box.value);
      }
      last = target;
    } else if (target.checked && target.id === "tick-page") {
      shown.forEach((box) => names.add(box.value));
    } else {
      names.clear();
    }
    if (target.name === "matching") showTicks();
    else forgetAllMatches();
  });

  // Enter would press the first button unasked. It leads to the buttons instead.
  form.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.target.type !== "checkbox") return;
    event.preventDefault();
    byId("bulk-gather").focus();
  });

  form.addEventListener("formdata", ({ formData }) => {
    formData.delete("site");
    for (const name of names) formData.append("site", name);
  });

  for (const box of boxes()) if (box.checked) names.add(box.value); // Ticked before this loaded.
  showTicks();
}
