// Filters the entries by name. The page is whole without it.
(() => {
  const filter = document.getElementById("dd-filter");
  if (!filter) return;
  const matches = document.getElementById("dd-matches");
  const contents = document.querySelectorAll(".dd nav li");
  const fold = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
  const entries = Array.from(document.querySelectorAll(".dd-entry"), (section) => ({
    section,
    name: fold(section.dataset.name),
    rows: Array.from(section.querySelectorAll("tbody tr"), (row) => [
      row,
      fold(`${section.dataset.name}/${row.dataset.name}`),
    ]),
  }));

  function apply() {
    const wanted = fold(filter.value.trim());
    let total = 0;
    entries.forEach(({ section, name, rows }, number) => {
      const before = total;
      for (const [row, path] of rows) {
        row.hidden = !path.includes(wanted);
        if (!row.hidden) total += 1;
      }
      section.hidden = contents[number].hidden = total === before && !name.includes(wanted);
    });
    matches.textContent = wanted ? `${total} ${total === 1 ? "field" : "fields"}` : "";
    filter.closest(".dd").classList.toggle("dd-filtered", Boolean(wanted));
  }

  filter.hidden = false;
  filter.addEventListener("input", () => {
    apply();
    const heading = document.getElementById("dd-fields");
    if (heading.getBoundingClientRect().top < 0) heading.scrollIntoView();
  });
  // A link may lead to something that the filter hides.
  filter.closest(".dd").addEventListener("click", (event) => {
    const anchor = event.target.closest("a")?.getAttribute("href").slice(1);
    if (anchor && document.getElementById(anchor)?.closest("[hidden]")) {
      filter.value = "";
      apply();
    }
  });
})();
