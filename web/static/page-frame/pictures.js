// Puts a framed page's pictures in. The frame may load nothing, so they come from Gatherer as data.

const TICKET = /data:,gatherer:([\w.-]+)/g;
const PROPERTIES = ["background-image", "mask-image", "list-style-image", "content"];
const AT_ONCE = 12;
const MAX_PICTURES = 300;
const MAX_CHARACTERS = 48_000_000;

const ticketsIn = (text) => [...text.matchAll(TICKET)].map(([, ticket]) => ticket);

export class Pictures {
  #asked = new Set();
  #data = new Map();
  #size = 0;
  #isLoading = false;

  // `ask` gives the data for a list of tickets. `changed` is called after each batch.
  constructor(page, ask, changed) {
    Object.assign(this, { page, ask, changed });
    this.uses = [...imageUses(page), ...styleUses(page)];
  }

  // Those nearest to what is on the screen come first, and those that are not shown never.
  async load() {
    if (this.#isLoading) return;
    this.#isLoading = true;
    try {
      for (let batch; (batch = this.#nextBatch()).length; ) {
        batch.forEach((ticket) => this.#asked.add(ticket));
        for (const [ticket, url] of Object.entries(await this.ask(batch))) {
          this.#data.set(ticket, url);
          this.#size += url.length;
        }
        this.#apply();
      }
    } finally {
      this.#isLoading = false;
    }
  }

  #nextBatch() {
    const view = this.page.defaultView;
    if (!view || this.#size > MAX_CHARACTERS) return [];
    const tickets = this.uses
      .filter(({ element }) => element.checkVisibility())
      .map((use) => [Math.abs(use.element.getBoundingClientRect().top - view.innerHeight / 3), use])
      .sort(([a], [b]) => a - b)
      .flatMap(([, use]) => use.tickets.filter((ticket) => !this.#asked.has(ticket)));
    return [...new Set(tickets)].slice(0, Math.min(AT_ONCE, MAX_PICTURES - this.#asked.size));
  }

  #apply() {
    const isReady = (use) => use.tickets.every((ticket) => this.#asked.has(ticket));
    for (const use of this.uses.filter(isReady)) {
      if (!use.tickets.some((ticket) => this.#data.has(ticket))) continue;
      use.set(use.value.replace(TICKET, (stand, ticket) => this.#data.get(ticket) ?? stand));
    }
    this.uses = this.uses.filter((use) => !isReady(use));
    this.changed();
  }
}

function imageUses(page) {
  return [...page.querySelectorAll("img[data-gatherer-picture]")].map((element) => {
    const value = element.dataset.gathererPicture;
    return { element, value, tickets: ticketsIn(value), set: (url) => (element.src = url) };
  });
}

// The pictures that the page's styles give to elements, each with one rule for all that share it.
function styleUses(page) {
  const uses = new Map();
  const rules = page.getElementById("gatherer-rules")?.sheet.cssRules[0];
  for (const element of page.querySelectorAll("[data-gatherer-node]")) {
    for (const part of element.checkVisibility() ? ["", "::before", "::after"] : []) {
      const style = page.defaultView.getComputedStyle(element, part);
      if (part && style.content === "none") continue;
      for (const property of PROPERTIES) {
        const value = style.getPropertyValue(property);
        if (!value.includes("gatherer:")) continue;
        const key = `${property}: ${value}`;
        const selectors = uses.get(key)?.selectors ?? [];
        selectors.push(`[data-gatherer-node="${element.dataset.gathererNode}"]${part}`);
        if (uses.has(key)) continue;
        const set = (filled) => {
          const place = rules.insertRule(`${selectors.join()} {}`);
          rules.cssRules[place].style.setProperty(property, filled, "important");
        };
        uses.set(key, { element, value, tickets: ticketsIn(value), selectors, set });
      }
    }
  }
  return uses.values();
}
