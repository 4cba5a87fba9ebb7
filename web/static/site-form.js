// The form that adds or changes a site: previews as it is filled in, and takes a dropped file.
(() => {
  const PAUSE_MS = 900;
  const form = document.querySelector(".site-form");
  const { source, file, name } = Object.fromEntries(
    ["source", "file", "name"].map((each) => [each, form.elements.namedItem(each)]),
  );
  const findings = document.getElementById("findings");
  const status = document.getElementById("previewing");
  const isAutomatic = "autoPreview" in form.dataset;
  const valueOf = (field) => form.elements.namedItem(field)?.value ?? "";
  const hasSource = () => source.value.trim() || valueOf("kept_file");
  let timer;
  let previewed = findings.querySelector(".found, .notice.bad") ? source.value : null;
  let suggestion = valueOf("suggested_name");

  htmx.process(findings); // htmx would do so only once the page has loaded.

  function preview() {
    clearTimeout(timer);
    previewed = source.value;
    status.textContent = file.files.length ? `Uploading ${file.files[0].name}…` : "Reading it…";
    findings.classList.add("stale");
    htmx.trigger(findings, "preview");
  }

  function clearErrors() {
    for (const field of [source, file].filter((each) => each.hasAttribute("aria-invalid"))) {
      field.removeAttribute("aria-invalid");
      document.getElementById(field.getAttribute("aria-describedby"))?.remove();
    }
  }

  function reveal(field) {
    for (let fold = field?.closest("details"); fold; fold = fold.parentElement.closest("details")) {
      fold.open = true;
    }
    return field;
  }

  // A host that is half typed is another host, which must not be sent a login or a key.
  const holdsSecret = () =>
    /@/.test(source.value) || ["password", "token", "headers", "cookies", "sealed"].some(valueOf);

  source.addEventListener("input", (event) => {
    clearTimeout(timer);
    clearErrors();
    htmx.trigger(findings, "htmx:abort");
    findings.replaceChildren();
    status.textContent = file.value = "";
    previewed = null;
    if (!isAutomatic || !/[^.]\.[^.]{2}|:\d|\d\.\d/.test(source.value)) return;
    const isTyped = event.inputType?.startsWith("delete") || event.data?.length === 1 || event.isComposing;
    if (!isTyped) preview();
    else if (!holdsSecret() && !source.value.slice(source.selectionEnd)) timer = setTimeout(preview, PAUSE_MS);
  });

  file.addEventListener("change", () => {
    if (!file.files.length) return;
    clearErrors();
    if (isAutomatic) source.value = "";
    preview();
  });

  form.addEventListener("change", ({ target }) => {
    const matters = target === source ? source.value !== previewed
      : target.closest("[data-setting]") && !target.closest(".schedule");
    const isHalfALogin = target.name === "user" && !valueOf("password") && !valueOf("sealed");
    if (isAutomatic && hasSource() && matters && !isHalfALogin) preview();
  });

  form.addEventListener("click", (event) => {
    const wayOut = event.target.closest("[data-way-out]");
    if (!wayOut && !event.target.closest("[name=preview]")) return;
    event.preventDefault();
    if (wayOut) reveal(document.getElementById(wayOut.hash.slice(1)))?.focus();
    else if (!findings.classList.contains("htmx-request") || source.value !== previewed) preview();
  });

  findings.addEventListener("htmx:afterRequest", ({ detail }) => {
    if (!detail.xhr.status) return; // A newer preview has taken its place, or the frame tells why.
    status.textContent = "";
    findings.classList.remove("stale");
    if (!detail.successful) return findings.replaceChildren();
    if (valueOf("kept_file")) file.value = ""; // The server has it now.
    if (name && ["", suggestion].includes(name.value)) name.value = valueOf("suggested_name");
    suggestion = valueOf("suggested_name");
    if (findings.querySelector("[data-way-out=login]")) reveal(form.elements.namedItem("user"));
  });
  findings.addEventListener("htmx:sendError", () => (status.textContent = ""));

  for (const type of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(type, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      form.classList.toggle("dragging", type === "dragover");
      if (type !== "drop" || !event.dataTransfer.files.length) return;
      const one = new DataTransfer();
      one.items.add(event.dataTransfer.files[0]);
      reveal(file).files = one.files;
      file.dispatchEvent(new Event("change"));
    });
  }

  // A refused form comes back with its source, but with no preview.
  if (isAutomatic && hasSource() && previewed === null && !form.querySelector("[name=again], .address [aria-invalid]")) preview();

  const wanted = new URLSearchParams(location.search).get("focus");
  reveal(wanted ? form.elements.namedItem(wanted) : document.getElementById(location.hash.slice(1)))?.focus();
})();
