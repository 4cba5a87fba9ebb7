// Teaching an extractor: each click becomes an example, and the server says at once what it teaches.

import { elementOf, isVisible, shapeOf } from "../page-frame/content.js";
import { PageFrame } from "../page-frame/frame.js";
import { uncover } from "../page-frame/reveal.js";
import { alikeChoices, choicesAt, likelyName, unusedName } from "./clicks.js";
import { drawEditor, drawFields, showNameError } from "./editor.js";
import { $, tint } from "./elements.js";
import { drawExamples } from "./example-list.js";
import { ExampleSet } from "./examples.js";

const KIND_FOR_NAME = { url: "Link", image: "Picture" };
const urls = $("teach").dataset;
const { examples: draft, kind } = $("save").elements;
const frame = new PageFrame($("page-frame"));
const set = new ExampleSet();
const history = [];
let answer = { matches: [] };
let subject = null; // The click or the field that is being named.
let hasScrolled = false;
let turn = 0;
let typing = null;

const page = () => $("page").value;
const names = () => set.fields.map((field) => field.name);
const tintOf = (name) => tint((set.field(name) ? names() : answer.names).indexOf(name));

// Changes. The draft is empty for as long as the saved extractor is unchanged.

function edit(change, { isNewStep = true } = {}) {
  if (isNewStep) history.push({ set: set.snapshot(), draft: draft.value, kind: kind.value });
  typing = null;
  change();
  draft.value = JSON.stringify(set.records());
  draw();
  refresh();
}

function type(input, change) {
  if (typing?.input !== input) history.push({ set: set.snapshot(), draft: draft.value, kind: kind.value });
  clearTimeout(typing?.timer);
  change();
  draft.value = JSON.stringify(set.records());
  typing = { input, timer: setTimeout(refresh, 350) };
  $("undo").disabled = false;
}

function undo() {
  const last = history.pop();
  set.restore(last.set);
  [draft.value, kind.value, subject, typing] = [last.draft, last.kind, null, null];
  if (!history.length) frame.stageElement.focus({ preventScroll: true });
  draw();
  refresh();
}

function draw() {
  drawFields(set.fields, openField);
  drawEditor(subject, set.fields, actions);
  drawExamples(set, page(), { edit: editOther, type });
  showNameError("");
  frame.mark("picked", subject?.spot ? [{ shape: shapeOf(subject.spot), style: "picked" }] : []);
  $("undo").disabled = !history.length;
  $("start-over").hidden = !set.fields.length;
}

// A change that is not to the last click, which can then no longer be taken another way.
function editOther(change) {
  subject = null;
  edit(change);
}

// Naming

function pick({ detail: spot }) {
  const choices = choicesAt(spot);
  if (!choices.length) return;
  spot.element.ownerDocument.getSelection().removeAllRanges();
  const [choice] = choices;
  const values = fieldShapes().filter(({ isLink }) => isLink === (choice.kind === "Link"));
  const covers = (shape) => (spot.node ? shape.startContainer === spot.node : shape === spot.element);
  const marked = choice.kind === "Selection" ? null : values.find(({ shape }) => covers(shape))?.name;
  const alike = new Set(alikeChoices(choice).map(({ element }) => element));
  const similar = choice.kind !== "Selection" && values.find(({ shape }) => alike.has(elementOf(shape)))?.name;
  subject = {
    spot, choices, choice, marked, before: set.snapshot(), matches: answer.matches,
    name: marked ?? (similar || likelyName(choice, names())),
    isSingle: kind.value === "page" || (kind.value === "auto" && !answer.is_list && !similar),
  };
  hasScrolled = true;
  if (marked) draw();
  else applyClick();
  // On a touch screen, the keyboard would cover the names that are offered.
  if (matchMedia("(pointer: coarse)").matches) $("editor").focus({ preventScroll: true });
  else focusName();
  $("editor").scrollIntoView({ block: "nearest" });
}

// Takes the last click as it is now named, in place of how it was taken before.
function applyClick() {
  const { spot, name, choice, choices, marked, before, many } = subject;
  edit(() => {
    set.restore(before);
    const isMarkedValue = marked && choice === choices[0];
    if (isMarkedValue && !set.field(name)) set.field(marked).name = name;
    else if (!isMarkedValue || name !== marked) {
      set.assign(name, choice.value, { ...subject, page: page(), at: spot.at, alike: alikeChoices(choice) });
    }
    if (many !== undefined) set.setMany(set.field(name), many);
  }, { isNewStep: !subject.isApplied });
  subject.isApplied = true;
}

function openField(name) {
  subject = { name };
  draw();
  focusName();
  $("editor").scrollIntoView({ block: "nearest" });
}

function focusName() {
  $("field-name").focus({ preventScroll: true });
  $("field-name").select();
}

const actions = {
  rename(name) {
    if (!subject.spot && set.field(name)) return showNameError(`There is already a field named ${name}.`);
    const field = set.field(subject.name);
    subject.name = name;
    if (!subject.spot) return edit(() => (field.name = name));
    const { choices, choice } = subject;
    const wasImplied = subject.isChoiceImplied;
    const implied = choices.find((each) => each.kind === KIND_FOR_NAME[name]);
    Object.assign(subject, { choice: implied ?? (wasImplied ? choices[0] : choice), isChoiceImplied: Boolean(implied) });
    applyClick();
  },
  choose(choice) {
    const isNamedByKind = choice.kind === "Link" || subject.choice.kind === "Link";
    const taken = subject.before.fields.map((field) => field.name);
    if (isNamedByKind) subject.name = (choice === subject.choices[0] && subject.marked) || likelyName(choice, taken);
    Object.assign(subject, { choice, isChoiceImplied: false });
    applyClick();
  },
  setMany(many) {
    subject.many = many;
    if (subject.spot) applyClick();
    else edit(() => set.setMany(set.field(subject.name), many));
  },
  remove() {
    const field = set.field(subject.name);
    editOther(() => set.removeField(field));
    $("undo").focus();
  },
  close() {
    if ($("field-name").ariaInvalid) return $("field-name").focus();
    const { spot, name } = subject;
    subject = null;
    draw();
    const isEmpty = !set.examples.some(({ values }) => values.get(set.field(name)));
    const next = isEmpty ? `#examples [aria-label^="${CSS.escape(name)} in"]` : "#fields button";
    if (!spot) return document.querySelector(next)?.focus();
    frame.stageElement.focus({ preventScroll: true });
    // On a phone, the page is above the editor.
    if (frame.root.offsetTop < $("headline").closest("section").offsetTop) frame.root.scrollIntoView({ block: "nearest" });
  },
};

// The records

async function refresh() {
  const mine = ++turn;
  $("records").ariaBusy = "true";
  const body = new URLSearchParams(new FormData($("save")));
  body.delete("once");
  let result;
  try {
    result = await (await fetch(urls.try, { method: "POST", body })).json();
  } catch {
    result = { matches: [], headline: "No answer", advice: "The server did not answer, or your login has ended.", fault: true };
  }
  if (mine !== turn) return;
  answer = result;
  if (answer.start && !draft.value) adopt(answer.start);
  $("records").innerHTML = answer.html ?? "";
  for (const each of $("records").querySelectorAll("[data-field]")) each.className = `swatch ${tintOf(each.dataset.field)}`;
  $("consequences").innerHTML = answer.consequences ?? "";
  $("records").ariaBusy = "false";
  $("headline").textContent = answer.headline;
  $("advice").textContent = answer.advice;
  $("advice").classList.toggle("wrong", Boolean(answer.fault));
  highlight();
}

function adopt(start) {
  set.load(start.examples, page());
  for (const option of kind.options) option.selected = option.defaultSelected = option.value === start.kind;
  if (!start.is_saved) draft.value = draft.defaultValue = JSON.stringify(set.records());
  draw();
}

// Where each value of the records is in the frame.
function fieldShapes(matches = answer.matches) {
  const { content } = frame;
  return matches.flatMap(({ places, span }) => places.flatMap((values, number) => values.flatMap(({ node, start, end }) => {
    const shapes = node == null ? content.shownRanges(start, end, span) : [content.elements.get(node)].filter(Boolean);
    return shapes.map((shape) => ({ name: answer.names[number], shape, isLink: shape.localName === "a" }));
  })));
}

function highlight() {
  if (!frame.content) return;
  const shapes = fieldShapes();
  frame.mark("values", shapes.map(({ name, shape, isLink }) => ({
    shape,
    style: `${tintOf(name)}${isLink ? " link" : ""}${shape.localName ? " whole" : ""}`,
  })));
  if (hasScrolled || !shapes.length) return;
  hasScrolled = true;
  const texts = shapes.map(({ shape }) => shape).filter((shape) => !shape.localName).map(elementOf);
  if (!texts.some(isVisible)) texts.forEach(uncover);
  showRecord(answer.matches[0]);
}

function showRecord(match) {
  const shapes = fieldShapes([match]).map(({ shape }) => shape);
  const texts = shapes.filter((shape) => !shape.localName);
  const shape = texts.find((each) => isVisible(elementOf(each))) ?? texts[0] ?? shapes[0];
  if (!shape) return;
  frame.scrollTo(shape);
  frame.moveCursor(frame.content.spotOf(shape.startContainer ?? shape));
  return shape;
}

$("records").onclick = ({ target }) => {
  const match = answer.matches[target.closest("[data-record]")?.dataset.record];
  if (!match || !target.closest("button")) return;
  if (target.matches("[data-refuse]")) {
    editOther(() => {
      const example = set.exampleOf(match, page());
      const spare = answer.matches.find((each) => each !== match);
      example.wrong = true;
      set.fill(example, match.record);
      // Another record takes over, if this was the only example.
      if (spare && set.examples.every(({ wrong }) => wrong)) set.fill(set.exampleOf(spare, page()), spare.record);
    });
    $("undo").focus({ preventScroll: true });
  } else if (frame.content) {
    const shape = showRecord(match);
    frame.mark("picked", shape ? [{ shape, style: "picked" }] : []);
    frame.stageElement.focus();
  }
};

// The page

function showPage() {
  [answer, subject, hasScrolled] = [{ matches: [] }, null, false];
  $("save").elements.page.value = page();
  window.history.replaceState(null, "", `${urls.index}?${new URLSearchParams({ page: page() })}`);
  frame.show(urls.frame, { address: page() });
  draw();
  refresh();
}

frame.addEventListener("pick", pick);
frame.addEventListener("load", highlight);
frame.viewElement.addEventListener("change", () => {
  [subject, hasScrolled] = [null, false];
  draw();
});
$("page").onchange = showPage;
$("next-page").onclick = () => {
  $("page").selectedIndex = ($("page").selectedIndex + 1) % $("page").length;
  showPage();
};
$("undo").onclick = undo;
$("start-over").onclick = () => {
  editOther(() => {
    set.load([]);
    kind.value = "auto";
  });
  frame.stageElement.focus({ preventScroll: true });
};
$("add-field").onclick = () => {
  const name = unusedName(names());
  editOther(() => {
    set.addField(name);
    if (set.examples.every(({ wrong }) => wrong)) set.addExample(page());
  });
  openField(name);
};
$("add-example").onclick = () => {
  editOther(() => set.addExample(page()));
  $("examples").lastChild.querySelector(".value > :last-child").focus();
};
kind.onchange = () => edit(() => {}, { isNewStep: false });

// A form that was refused, or that met the login page, comes back with its draft.
if (draft.value) set.load(JSON.parse(draft.value), page());
showPage();
