// Building the teaching page's controls.

export const $ = (id) => document.getElementById(id);
export const tint = (number) => `tint-${number % 8}`;

export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter(Boolean));
  return element;
}

export const swatch = (number) => make("i", { className: `swatch ${tint(number)}` });

// Replaces an element's controls, and keeps the focus on the one with the same name.
export function redraw(parent, children) {
  const nameOf = (element) => element.ariaLabel ?? element.textContent;
  const focused = parent.contains(document.activeElement) && nameOf(document.activeElement);
  parent.replaceChildren(...children);
  if (focused) [...parent.querySelectorAll("button, input, textarea")].find((each) => nameOf(each) === focused)?.focus();
}
