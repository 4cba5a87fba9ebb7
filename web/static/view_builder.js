// The view builder: asks for a new preview after each edit. The form works without this script.
(() => {
  const form = document.getElementById("builder");
  let kept = null;
  let browsed = null;

  // Arrow keys change a list at each stop, so its step is drawn again only once the list is left.
  form.addEventListener("keydown", ({ target }) => (browsed = target.matches("select") ? target : null));
  form.addEventListener("pointerdown", () => (browsed = null));
  form.addEventListener("focusout", ({ target, relatedTarget }) => {
    const isChanged = target.matches("select.reshapes") && !target.selectedOptions[0]?.defaultSelected;
    if (target === browsed && isChanged && relatedTarget?.matches("#steps [id]")) htmx.trigger(form, "reshaped");
  });

  // A control marked `reshapes` changes what the step's other controls offer, so it is drawn again.
  form.addEventListener("input", ({ target }) => {
    if (!target.closest(".step") || target.type === "search") return;
    form.dataset.unsaved = "now";
    if (target.closest(".advanced")) return;
    htmx.trigger(form, target.matches(".reshapes") && target !== browsed ? "reshaped" : "edited");
  });

  form.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.target.id !== "view_name") return;
    event.preventDefault();
    form.requestSubmit(document.getElementById("do-save"));
  });

  // A new preview is scrolled as the last one was, or else to the columns of the open step.
  const shown = { marked: "", left: 0 };
  form.addEventListener("htmx:oobBeforeSwap", ({ detail: { target } }) => {
    if (target.id === "preview") shown.left = target.querySelector(".scroll")?.scrollLeft ?? 0;
  });
  form.addEventListener("htmx:oobAfterSwap", ({ detail: { target } }) => {
    const table = target.id === "preview" && target.querySelector(".scroll");
    if (!table) return;
    const headers = [...table.querySelectorAll("th.marked")];
    const marked = headers.map((each) => each.textContent).join();
    table.scrollLeft = shown.left;
    if (marked !== shown.marked) {
      const [first, last] = [headers[0], headers.at(-1)];
      const end = last ? last.offsetLeft + last.offsetWidth - table.clientWidth : 0;
      table.scrollLeft = Math.min(end, first?.offsetLeft ?? 0);
    }
    shown.marked = marked;
  });

  // When the same step is drawn again, its open folds stay open and what is being typed stays.
  form.addEventListener("htmx:beforeSwap", ({ target }) => {
    if (target.id !== "steps") return;
    const active = document.activeElement;
    const isTyped = active.matches("#steps .field > input[id]");
    kept = {
      step: form.elements.step.value,
      folds: [...target.querySelectorAll("details[id]")].map(({ id, open }) => ({ id, open })),
      typed: isTyped ? { id: active.id, value: active.value } : null,
      focused: active.id,
    };
  });

  form.addEventListener("htmx:afterSwap", ({ target }) => {
    if (target.id !== "steps") return;
    if (kept?.step === form.elements.step.value) {
      for (const { id, open } of kept.folds) {
        const fold = document.getElementById(id);
        if (fold) fold.open = open || Boolean(fold.querySelector("[aria-invalid]"));
      }
      const field = kept.typed && document.getElementById(kept.typed.id);
      if (field && field.value !== kept.typed.value) {
        field.value = kept.typed.value;
        htmx.trigger(form, "edited");
      }
      if (!target.querySelector("[autofocus]") && !form.contains(document.activeElement)) {
        (document.getElementById(kept.focused) ?? target.querySelector(".open"))?.focus();
      }
    }
    form.dataset.unsaved = "changed" in target.dataset ? "now" : "";
    form.elements.view_name.placeholder = target.dataset.name;
  });
})();
