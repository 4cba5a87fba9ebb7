// The examples as cards, in which values can be typed, and examples taken back.

import { $, make, redraw, swatch } from "./elements.js";

// `edit` makes a change and draws everything again. `type` makes one that leaves the cards alone.
export function drawExamples(set, page, { edit, type }) {
  function card(example, place) {
    const name = `example ${place + 1}`;
    const onclick = () => {
      edit(() => set.examples.splice(place, 1));
      $("add-example").focus();
    };
    const header = make("header", {},
      make("strong", {}, example.wrong ? "Not a record" : `Example ${place + 1}`),
      example.page !== page && make("span", { title: example.page }, "on another page"),
      make("button", { type: "button", className: "small quiet", ariaLabel: `Remove ${name}`, onclick }, "Remove"));
    const body = example.wrong
      ? [make("p", {}, [...example.values.values()].flat().filter((value) => value?.trim).join(" · "))]
      : set.fields.map((field, number) => row(example.values, field, number, name));
    return make("fieldset", { className: "example", ariaLabel: name }, header, ...body);
  }

  function row(values, field, number, name) {
    const value = values.get(field);
    const isNested = typeof value?.[0] === "object";
    const input = make(field.many ? "textarea" : "input", {
      ariaLabel: `${field.name} in ${name}`,
      value: isNested ? JSON.stringify(value) : [value ?? ""].flat().join("\n"),
      placeholder: value === null ? "Empty here" : `As on the page${field.many ? ", one a line" : ""}`,
      disabled: value === null || isNested,
      oninput: () => type(input, () => {
        const text = input.value.trim();
        if (text) values.set(field, field.many ? text.split("\n") : text);
        else values.delete(field);
      }),
    });
    const empty = make("input", {
      type: "checkbox", ariaLabel: `${field.name} is empty in ${name}`, checked: value === null,
      onchange: () => edit(() => (empty.checked ? values.set(field, null) : values.delete(field))),
    });
    return make("div", { className: "value" },
      make("span", {}, swatch(number), field.name), make("label", { className: "check" }, empty, "Empty here"), input);
  }

  redraw($("examples"), set.examples.map(card));
  $("example-count").textContent = set.examples.length;
  $("add-example").hidden = !set.fields.length;
}
