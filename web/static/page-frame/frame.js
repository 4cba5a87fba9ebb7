// A gathered page in its sandboxed frame (`ui.page_frame`). The page runs no script, so its clicks
// are read from out here, and highlights are drawn over the frame, where its styles cannot reach.
//
// Events: "load" when a page is ready, and "pick", whose `detail` is a spot (see content.js).

import { PageContent, elementOf, isVisible, shapeOf } from "./content.js";
import { Pictures } from "./pictures.js";
import { reveal, uncover } from "./reveal.js";

const DESKTOP_WIDTH = 1040; // Narrower than this, many shops switch to their layout for tablets.
const MOVES = { ArrowDown: 1, ArrowRight: 1, ArrowUp: -1, ArrowLeft: -1, PageDown: 10, PageUp: -10 };

export class PageFrame extends EventTarget {
  content = null;
  #marks = new Map();
  #iframe = null;
  #request = null;
  #pictures = null;
  #cursor = null;
  #isDrawDue = false;

  // `accepts` says which spots can be picked.
  constructor(root, accepts = () => true) {
    super();
    Object.assign(this, { root, accepts });
    for (const name of ["view", "stage", "sheet", "marks", "note", "cursor"]) {
      this[`${name}Element`] = root.querySelector(`.page-${name}`);
    }
    this.viewElement.addEventListener("change", () => this.#request && this.show(...this.#request));
    this.stageElement.addEventListener("keydown", (event) => this.#onKey(event));
    this.stageElement.addEventListener("blur", () => this.mark("pointer", []));
    new ResizeObserver(() => this.#fit()).observe(this.stageElement);
  }

  // Shows what an address gives for some fields.
  show(url, fields, method = "get") {
    this.#request = [url, fields, method];
    this.content = this.#cursor = null;
    this.#marks.clear();
    this.root.ariaBusy = "true";
    this.noteElement.textContent = "Loading the page…";
    // A new frame each time leaves the browser's history alone.
    const iframe = Object.assign(document.createElement("iframe"), {
      name: `page ${performance.now()}`, title: this.root.ariaLabel, sandbox: "allow-same-origin", tabIndex: -1,
    });
    const sent = { ...fields, view: this.viewElement.value };
    if (method === "get") iframe.src = `${url}?${new URLSearchParams(sent)}`;
    this.#iframe?.remove();
    this.sheetElement.prepend((this.#iframe = iframe));
    iframe.addEventListener("load", () => this.#onLoad(iframe.contentDocument));
    if (method === "post") postTo(iframe, url, { ...sent, csrf_token: this.root.dataset.csrf });
    this.#fit();
  }

  // Replaces one group of highlights. Each has a `shape` (a range or an element) and a `style`.
  mark(group, marks) {
    this.#marks.set(group, marks);
    this.#drawSoon();
  }

  // Brings a shape into view, even if the page hides it.
  scrollTo(shape) {
    const element = elementOf(shape);
    if (!isVisible(element)) uncover(element);
    const view = this.content.page.defaultView;
    const { top, bottom } = shape.getBoundingClientRect();
    const outside = [scrollX, scrollY];
    const isNear = top >= 0 && bottom <= view.innerHeight - 40;
    element.scrollIntoView({ block: isNear ? "nearest" : "center", inline: "nearest" });
    window.scrollTo(...outside);
    this.#pictures.load();
    this.#drawSoon();
  }

  // Has the arrow keys go on from a spot.
  moveCursor(spot) {
    this.#cursor = spot;
  }

  #onLoad(page) {
    if (page?.URL === "about:blank") return;
    this.root.ariaBusy = "false";
    if (!page?.body) {
      this.noteElement.textContent = "The page could not be shown. Your login may have ended.";
      return;
    }
    const covers = reveal(page, this.viewElement.value !== "shop");
    const missing = Number(page.documentElement.dataset.gathererMissing);
    this.noteElement.textContent = [
      missing && `${missing} style sheet${missing > 1 ? "s" : ""} could not be loaded, so the page may look different.`,
      covers && "Pop-ups and banners are closed.",
    ].filter(Boolean).join(" ");
    this.content = new PageContent(page);
    this.#listen(page);
    this.#pictures = new Pictures(page, (tickets) => this.#askFor(tickets), () => this.#drawSoon());
    this.#fit();
    this.dispatchEvent(new Event("load"));
    this.#pictures.load();
  }

  #listen(page) {
    const spotOf = ({ clientX, clientY }) => {
      const spot = this.content.spotAt(clientX, clientY);
      return spot && this.accepts(spot) ? spot : null;
    };
    const on = (name, listener) => page.addEventListener(name, listener, true);
    on("click", (event) => {
      if (!event.target.closest?.("summary")) event.preventDefault();
      const { isCollapsed, anchorNode } = page.getSelection();
      const spot = (!isCollapsed && this.content.spotOf(anchorNode)) || spotOf(event);
      if (spot && this.accepts(spot)) this.#pick(spot);
    });
    on("mousedown", (event) => event.target.closest?.("select, input") && event.preventDefault());
    on("mousemove", (event) => this.#point(spotOf(event)));
    on("keydown", (event) => this.#onKey(event));
    for (const name of ["auxclick", "dragstart"]) on(name, (event) => event.preventDefault());
    for (const name of ["scroll", "load", "toggle"]) on(name, () => this.#drawSoon());
    page.documentElement.addEventListener("mouseleave", () => this.#point(null));
  }

  #point(spot) {
    this.mark("pointer", spot ? [{ shape: shapeOf(spot), style: "pointer" }] : []);
  }

  #pick(spot) {
    this.#cursor = spot;
    this.#point(null);
    this.dispatchEvent(new CustomEvent("pick", { detail: spot }));
  }

  #onKey(event) {
    const isPick = event.key === "Enter" || event.key === " ";
    if (!this.content || !(isPick || event.key in MOVES) || event.altKey || event.metaKey) return;
    event.preventDefault();
    if (isPick) return this.#cursor && this.#pick(this.#cursor);
    const spots = this.content.visibleSpots().filter(this.accepts);
    const isCursor = ({ element, node }) => element === this.#cursor?.element && node === this.#cursor.node;
    const from = spots.findIndex(isCursor);
    const firstShown = () => spots.findIndex(({ element }) => element.getBoundingClientRect().top >= 0);
    const place = from < 0 ? firstShown() : from + MOVES[event.key];
    this.#cursor = spots[Math.min(Math.max(place, 0), spots.length - 1)];
    if (!this.#cursor) return;
    const { element, node } = this.#cursor;
    this.scrollTo(shapeOf(this.#cursor));
    this.#point(this.#cursor);
    this.cursorElement.textContent = node?.data ?? (element.form === undefined ? `Picture ${element.alt ?? ""}` : `Field ${element.value}`);
  }

  async #askFor(tickets) {
    const body = new URLSearchParams(tickets.map((ticket) => ["ticket", ticket]));
    body.set("csrf_token", this.root.dataset.csrf);
    try {
      return await (await fetch(this.root.dataset.pictures, { method: "POST", body })).json();
    } catch {
      return {}; // The page is of use without them.
    }
  }

  #fit() {
    const { clientWidth, clientHeight } = this.stageElement;
    const isDesktop = innerWidth >= DESKTOP_WIDTH && this.viewElement.value !== "plain";
    const scale = isDesktop ? Math.min(clientWidth / DESKTOP_WIDTH, 1) : 1;
    const size = { width: `${clientWidth / scale}px`, height: `${clientHeight / scale}px` };
    Object.assign(this.sheetElement.style, size, { transform: `scale(${scale})` });
    this.#drawSoon();
  }

  #drawSoon() {
    if (this.#isDrawDue) return;
    this.#isDrawDue = true;
    requestAnimationFrame(() => {
      this.#isDrawDue = false;
      this.marksElement.replaceChildren(...[...this.#marks.values()].flat().flatMap(boxesOf));
    });
  }
}

// The boxes of a highlight that are on the screen, and not hidden or clipped.
function boxesOf({ shape, style }) {
  const element = elementOf(shape);
  const page = element.ownerDocument;
  const height = page.defaultView?.innerHeight;
  const isShown = ({ left, right, top, bottom }) => {
    if (!(bottom > 0 && top < height && right > left)) return false;
    const y = (Math.max(top, 0) + Math.min(bottom, height)) / 2;
    return isVisible(element) && page.elementsFromPoint((left + right) / 2, y).some((each) => element.contains(each));
  };
  return [...shape.getClientRects()].filter(isShown).map(({ left, top, width, height }) => {
    const box = Object.assign(document.createElement("div"), { className: style });
    Object.assign(box.style, { left: `${left}px`, top: `${top}px`, width: `${width}px`, height: `${height}px` });
    return box;
  });
}

function postTo(iframe, action, fields) {
  const form = Object.assign(document.createElement("form"), { action, method: "post", target: iframe.name });
  for (const [name, value] of Object.entries(fields)) {
    form.append(Object.assign(document.createElement("input"), { type: "hidden", name, value }));
  }
  document.body.append(form);
  form.submit();
  iframe.addEventListener("load", () => form.remove());
}
