// The texts and elements of a framed page, by their places in the stored page.
// A spot is something to pick: `element`, its offset `at`, and for a text its `node`.

const SLACK = 2;

export const offsetOf = (element) => Number(element.dataset.gathererNode?.split(" ")[1] ?? 0);

export class PageContent {
  texts = [];
  elements = new Map();
  #spotOfText = new Map();

  constructor(page) {
    this.page = page;
    const comments = page.createTreeWalker(page.body, NodeFilter.SHOW_COMMENT);
    while (comments.nextNode()) {
      const { data, nextSibling: node } = comments.currentNode;
      if (node?.nodeType !== Node.TEXT_NODE) continue;
      this.texts.push({ element: node.parentElement, node, at: Number(data) });
      this.#spotOfText.set(node, this.texts.at(-1));
    }
    for (const element of page.querySelectorAll("[data-gatherer-node]")) {
      this.elements.set(parseInt(element.dataset.gathererNode), element);
    }
  }

  spotOf(node) {
    return this.#spotOfText.get(node) ?? (node.dataset ? { element: node, at: offsetOf(node) } : null);
  }

  // The topmost text or picture at a point, through whatever lies over it.
  spotAt(x, y) {
    const stack = this.page.elementsFromPoint(x, y);
    const holds = ({ left, right, top, bottom }) =>
      left - SLACK <= x && x <= right + SLACK && top - SLACK <= y && y <= bottom + SLACK;
    for (const element of stack.filter(isVisible)) {
      const texts = [...element.childNodes].map((node) => this.#spotOfText.get(node));
      const text = texts.find((spot) => spot && [...shapeOf(spot).getClientRects()].some(holds));
      if (text) return text;
      if (element.matches("img, input, select, [data-gatherer-image]")) return this.spotOf(element);
    }
    // Beside the text of a small element, such as a button or a cell.
    const [top] = stack;
    if (!top || top.textContent.length > 200) return null;
    const inside = this.texts.filter(({ element }) => top.contains(element) && isVisible(element));
    const link = top.closest("[data-gatherer-link]");
    return inside.length === 1 ? inside[0] : link && this.spotOf(link);
  }

  // Every text, picture and control that can be seen, in the order of the page.
  visibleSpots() {
    const others = [...this.page.querySelectorAll("[data-gatherer-image], input, select")].map((each) => this.spotOf(each));
    return [...others, ...this.texts].filter(({ element }) => isVisible(element)).sort((a, b) => a.at - b.at);
  }

  // The ranges between two offsets. If they cannot be seen, the same text elsewhere in a span.
  shownRanges(start, end, span) {
    const ranges = this.#rangesBetween(start, end);
    const isShown = (range) => isVisible(elementOf(range)) && range.getBoundingClientRect().right > 0;
    if (!ranges.length || ranges.some(isShown)) return ranges;
    const text = ranges.join("").trim();
    const twin = this.#rangesBetween(...span).find((range) => `${range}`.trim() === text && isShown(range));
    return twin ? [twin] : ranges;
  }

  #rangesBetween(start, end) {
    let [first, high] = [0, this.texts.length];
    while (first < high) {
      const middle = (first + high) >> 1;
      if (this.texts[middle].at + this.texts[middle].node.length <= start) first = middle + 1;
      else high = middle;
    }
    const ranges = [];
    for (let index = first; this.texts[index]?.at < end; index++) {
      const { node, at } = this.texts[index];
      const range = this.page.createRange();
      range.setStart(node, Math.max(start - at, 0));
      range.setEnd(node, Math.min(end - at, node.length));
      ranges.push(range);
    }
    return ranges;
  }
}

// A shape is a range or an element.
export function shapeOf({ element, node }) {
  if (!node) return element;
  const range = element.ownerDocument.createRange();
  range.selectNodeContents(node);
  return range;
}

export const elementOf = (shape) => shape.startContainer?.parentElement ?? shape;

export function isVisible(element) {
  if (element.ownerDocument.defaultView.getComputedStyle(element).display === "contents") {
    return isVisible(element.parentElement);
  }
  const { width, height, right } = element.getBoundingClientRect();
  const isOffScreen = (width <= 1 && height <= 1) || right < -2000;
  return !isOffScreen && element.checkVisibility({ opacityProperty: true, visibilityProperty: true });
}
