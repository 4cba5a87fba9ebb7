// For every form: confirmation, a busy button, and a warning about unsaved changes.
(() => {
  const BUSY_MS = 10_000; // A download, or a stopped request, never replaces the page.
  const sending = new Map();
  const isLoginPage = Boolean(document.getElementById("login"));

  function release(form) {
    sending.get(form)?.removeAttribute("aria-busy");
    sending.delete(form);
  }

  function isEdited(control) {
    if (!control.name || control.type === "hidden") return false;
    if (control.options) {
      const options = [...control.options];
      const isFirstByDefault = !control.multiple && !options.some((each) => each.defaultSelected);
      if (isFirstByDefault) return control.selectedIndex > 0;
      return options.some((each) => each.selected !== each.defaultSelected);
    }
    if (isTickable(control)) return control.checked !== control.defaultChecked;
    return "defaultValue" in control && control.value !== control.defaultValue;
  }

  function isUnsaved(element) {
    return element.dataset.unsaved === "now" || [...(element.elements ?? [])].some(isEdited);
  }

  const isTickable = (control) => ["checkbox", "radio"].includes(control.type);
  const typedControls = (form) =>
    [...form.elements].filter((each) => each.matches("input, select, textarea")
      && !["hidden", "password", "file"].includes(each.type));
  const formKey = (form) => [form.getAttribute("action"), ...typedControls(form).map((each) => each.name)].join();

  // If the login has ended, what was typed waits in this tab until the user is back at the form.
  function rememberInput(form) {
    const values = typedControls(form).map((each) => (isTickable(each) ? each.checked : each.value));
    try {
      sessionStorage.setItem("sent form", JSON.stringify({ key: formKey(form), values }));
    } catch {
      // Storage is off, or too small for the form.
    }
  }

  function restoreInput() {
    const sent = JSON.parse(sessionStorage.getItem("sent form"));
    sessionStorage.removeItem("sent form");
    if (!sent) return;
    if (isLoginPage) {
      sessionStorage.setItem("sent form", JSON.stringify({ ...sent, metLogin: true }));
    } else if (sent.metLogin) {
      const form = [...document.forms].find((each) => formKey(each) === sent.key);
      for (const [index, control] of (form ? typedControls(form) : []).entries()) {
        control[isTickable(control) ? "checked" : "value"] = sent.values[index];
      }
    }
  }

  document.addEventListener("submit", (event) => {
    const question = event.submitter?.dataset.confirm ?? event.target.dataset.confirm;
    if (sending.has(event.target) || (question && !window.confirm(question))) {
      event.preventDefault();
      event.stopPropagation();
    }
  }, true);

  // A quick server shows the next page within a double click, and there the second click could
  // press another button: "Resume" in the place of "Pause", or the next item of a queue.
  document.addEventListener("click", (event) => {
    const button = event.target.closest("button");
    const sendsForm = button?.type === "submit" && button.form?.getAttribute("method") === "post";
    if (event.detail > 1 && sendsForm) event.preventDefault();
  });

  // On the window, so that it runs after any script that sends the form by itself.
  window.addEventListener("submit", (event) => {
    const form = event.target;
    if (event.defaultPrevented || form.getAttribute("method") !== "post") return;
    sending.set(form, event.submitter);
    if (!isLoginPage) rememberInput(form);
    event.submitter?.setAttribute("aria-busy", "true"); // A disabled button would not send its value.
    setTimeout(() => release(form), BUSY_MS);
  });

  window.addEventListener("beforeunload", (event) => {
    const isBeingSent = (element) => [...sending.keys()].some((form) => element.contains(form));
    const guarded = [...document.querySelectorAll("[data-unsaved]")];
    if (!guarded.some((each) => isUnsaved(each) && !isBeingSent(each))) return;
    event.preventDefault();
    [...sending.keys()].forEach(release);
  });

  // A page that the Back button brings back holds new forms, not ones that were sent already.
  window.addEventListener("pageshow", (event) => {
    if (!event.persisted) return;
    [...sending.keys()].forEach(release);
    for (const key of document.getElementsByName("once")) {
      key.value = crypto.getRandomValues(new Uint32Array(4)).join("");
    }
  });

  // A refused form is shown at its page's address, which can be reloaded and bookmarked.
  const { address } = document.getElementById("main").dataset;
  if (address) history.replaceState(null, "", address);

  // A progress line reloads its page when the job ends, but not under the user's hands.
  document.addEventListener("htmx:beforeOnLoad", (event) => {
    const { elt, xhr, requestConfig } = event.detail;
    if (xhr.getResponseHeader("HX-Refresh") !== "true" || requestConfig.verb !== "get") return;
    const isInUse = document.activeElement.matches("input, select, textarea")
      || !getSelection().isCollapsed || [...document.forms].some(isUnsaved);
    if (!isInUse) return;
    event.preventDefault();
    const notice = document.getElementById("job-ended").content.cloneNode(true);
    notice.querySelector("button").addEventListener("click", () => location.reload());
    elt.replaceWith(notice);
  });

  // The error comes before any other field that asks for the focus, and may be folded away.
  const error = document.querySelector(".form-error, [aria-invalid=true]");
  for (let fold = error?.closest("details"); fold; fold = fold.parentElement.closest("details")) {
    fold.open = true;
  }
  error?.focus();
  restoreInput();
})();
