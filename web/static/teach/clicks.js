// What a click on the page can mean: its possible values, and a likely name for its field.

import { offsetOf } from "../page-frame/content.js";

const CURRENCY = String.raw`(?:[A-Z]{0,2}\p{Sc}|EUR|USD|GBP|CHF|SEK|NOK|DKK|PLN|CZK|CAD|AUD|[kK]r\.?|zł|Kč|Ft|lei|TL|Rp|Rs\.?|руб\.?|грн|円|元|원|,-)`;
const NUMBER = String.raw`\d(?:[\d.,'’]|\s(?=\d{2,3}(?!\d)))*`;
const FIRST_AMOUNT = new RegExp(String.raw`${CURRENCY}\s?${NUMBER}|${NUMBER}\s?${CURRENCY}`, "u");
const AMOUNT = new RegExp(String.raw`^(?:${FIRST_AMOUNT.source})\*?$`, "u");
const LAYOUT_WORDS = /^(?:product|item|card|text|col|row|inner|wrap|wrapper|content|value|label|link|small|muted|bold|center|left|right|flex|block|font|css|grid)$/;

const oneLine = (text) => text.replace(/\s+/g, " ").trim();
const textOf = (element) => oneLine(element.textContent);

// The values that a spot can mean, likeliest first. `read` gives that of a similar element.
export function choicesAt({ element, node }) {
  const choices = [];
  const add = (kind, from, read) => from && choices.push({ kind, element: from, read, value: read(from) });
  const selected = oneLine(element.ownerDocument.getSelection().toString());
  if (selected) choices.push({ kind: "Selection", element, read: () => null, value: selected });
  add("Picture", !node && element.closest("[data-gatherer-image]"), (each) => each.dataset.gathererImage);
  add("Text", element.closest("input"), (each) => oneLine(each.value));
  if (node) {
    // An amount is often in pieces: its sign, its whole part, and raised cents.
    const piece = oneLine(node.data);
    const amountIn = (each) => textOf(each).match(FIRST_AMOUNT)?.[0] ?? "";
    const hasCents = /[.,]\d\d\D*$/.test(piece);
    const isWhole = (each) => textOf(each).length < 60 && amountIn(each).includes(piece)
      && (hasCents || !each.nextElementSibling?.matches("sup"));
    add("Amount", ancestors(element).slice(0, 3).find(isWhole), amountIn);
    const heading = element.closest("a, h1, h2, h3, h4");
    add("Text", heading?.querySelector(":scope > :is(b, strong, em, mark)") && heading, textOf);
    const place = [...element.childNodes].indexOf(node);
    add("Text", element, (each) => oneLine(each.childNodes[place]?.textContent ?? ""));
    const wider = ancestors(element).find((each) => textOf(each) !== piece);
    add("More text", wider && textOf(wider).length < piece.length * 3 + 80 && wider, (each) => oneLine(each.innerText));
  }
  add("Link", element.closest("[data-gatherer-link]"), (each) => oneLine(each.dataset.gathererLink ?? ""));
  const seen = new Set(["", "#"]);
  return choices.filter(({ value }) => value && !seen.has(value) && seen.add(value));
}

// The elements that are built like a choice's own, with their offsets and values.
export function alikeChoices({ element, read }) {
  const wanted = signature(element);
  return [...element.ownerDocument.getElementsByTagName(element.localName)]
    .filter((each) => each.className === element.className && signature(each) === wanted)
    .map((each) => ({ element: each, at: offsetOf(each), value: read(each) }));
}

export function likelyName({ kind, element, value }, taken) {
  if (kind === "Picture") return "image";
  if (kind === "Link") return "url";
  const around = ancestors(element).slice(0, 3);
  const classes = around.map((each) => each.className).join(" ");
  if (AMOUNT.test(value) || (/^[\d.,\s]+$/.test(value) && /price/i.test(classes))) {
    const isStruck = (each) => getComputedStyle(each).textDecorationLine.includes("line-through");
    return around.some(isStruck) ? "old_price" : "price";
  }
  const heading = columnHeading(element);
  const isFirstText = taken.every((name) => ["price", "old_price", "image", "url"].includes(name));
  if (isFirstText && !heading) return "title";
  const words = around.slice(0, 2).flatMap((each) => [each.getAttribute("itemprop"), each.classList[0]]);
  const names = words.map((word) => word?.split(/[-_]+/).at(-1).toLowerCase());
  const isFree = (name) => name && !taken.includes(name);
  const name = [heading, ...names.filter((each) => /^[a-z]{3,}$/.test(each ?? "") && !LAYOUT_WORDS.test(each))].find(isFree);
  return name ?? unusedName(taken);
}

export function unusedName(taken) {
  let number = taken.length + 1;
  while (taken.includes(`field ${number}`)) number++;
  return `field ${number}`;
}

function columnHeading(element) {
  const cell = element.closest("td, th");
  const heading = cell?.closest("table").rows[0].cells[cell.cellIndex];
  return heading?.matches("th") && heading !== cell ? textOf(heading).slice(0, 60) : null;
}

function ancestors(element) {
  return element.parentElement ? [element, ...ancestors(element.parentElement).slice(0, 5)] : [];
}

// An element's tag and classes and its parent's, and with no class its place among its kind.
function signature(element) {
  const siblings = [...element.parentElement.children].filter((each) => each.localName === element.localName);
  const place = element.className ? "" : siblings.indexOf(element);
  const { localName, classList } = element.parentElement;
  return `${localName}.${classList[0]} ${element.localName}.${element.className} ${place}`;
}
