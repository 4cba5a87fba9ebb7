// The box in which the last click, or a field, gets its name.

import { $, make, redraw, swatch } from "./elements.js";

const USUAL_NAMES = ["title", "price", "old_price", "url", "image", "brand", "sku", "availability"];

// `subject` has the `name`, and after a click the `choices` and the `choice` among them.
// `actions` has `rename`, `choose`, `setMany`, `remove` and `close`.
export function drawEditor(subject, fields, actions) {
  $("editor").hidden = !subject;
  if (!subject) return;
  const { name, choices = [], choice } = subject;
  const taken = fields.map((field) => field.name);
  const offered = choice ? new Set([...USUAL_NAMES, ...taken]) : USUAL_NAMES.filter((each) => !taken.includes(each));
  redraw($("names"), [...offered].map((each) => make("button",
    { type: "button", className: "small chip", ariaPressed: String(each === name), onclick: () => actions.rename(each) },
    taken.includes(each) && swatch(taken.indexOf(each)), each)));
  redraw($("choices"), choices.map((each) => make("label", { className: "check" },
    make("input", {
      type: "radio", name: "choice", ariaLabel: `${each.kind}: ${each.value}`,
      checked: each === choice, onchange: () => actions.choose(each),
    }),
    make("small", {}, each.kind), make("span", {}, each.value))));
  $("field-name").value = name;
  $("field-many").checked = Boolean(fields.find((field) => field.name === name)?.many);

  const rename = () => {
    const typed = $("field-name").value.trim().replace(/^_+/, "");
    if (typed && typed !== subject.name) actions.rename(typed);
  };
  $("field-name").onchange = rename;
  $("field-many").onchange = ({ target }) => actions.setMany(target.checked);
  $("field-remove").onclick = actions.remove;
  $("editor").onkeydown = ({ key }) => {
    if (key !== "Escape") return;
    showNameError("");
    $("field-name").value = subject.name;
    actions.close();
  };
  $("editor").onsubmit = (event) => {
    event.preventDefault();
    rename();
    actions.close();
  };
}

export function showNameError(text) {
  $("field-name-error").textContent = text;
  $("field-name").ariaInvalid = text ? "true" : null;
}

export function drawFields(fields, open) {
  redraw($("fields"), fields.map(({ name }, number) => make("button",
    { type: "button", className: "small chip", ariaLabel: `Edit the field ${name}`, onclick: () => open(name) },
    swatch(number), name)));
}
