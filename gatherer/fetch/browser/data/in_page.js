// What Gatherer does inside a page. Called with the name of a command and its arguments.
([command, ...values]) => {
  const VOID = /^(area|base|br|col|embed|hr|img|input|link|meta|source|track|wbr)$/;
  const AMOUNT = /\d[.,]\d\d(?!\d)|\d\s?[\p{Sc}円元원]|\p{Sc}\s?\d|\d\s?(?:[A-Z]{3}|kr|zł|Kč|Ft|lei|руб|грн)|[A-Z]{3}\s?\d/u;
  const AROUND = "nav, header, footer, aside, dialog, [role=dialog], [role=navigation]";
  const CONTROLS = "button, a, [role=button], [onclick], input[type=button], [class*=more i], [class*=next i]";
  const TILES_MARK = "<!--gatherer-tiles-->";

  // The tree as it is shown: open shadow roots in place of their hosts' children, slots filled.
  const childNodes = (node) => {
    const assigned = node.assignedNodes ? node.assignedNodes() : [];
    return assigned.length ? assigned : [...(node.shadowRoot || node).childNodes];
  };
  const children = (node) => childNodes(node).filter((each) => each.nodeType === 1);
  const parent = (node) => node.assignedSlot || node.parentElement || node.parentNode?.host;
  const descendants = (node, found = []) => {
    for (const child of children(node)) found.push(child), descendants(child, found);
    return found;
  };
  const lineage = (node) => (node ? [node, ...lineage(parent(node))] : []);
  const textOf = (node) => {
    if (node.nodeType === 3) return node.data;
    return /^(script|style|noscript)$/.test(node.localName) ? "" : childNodes(node).map(textOf).join(" ");
  };
  // The length of the text outside the header, menus and footer, counted until it is enough.
  const ownLength = (node, enough) => {
    if (node.nodeType === 3) return node.data.trim().length;
    if (node.nodeType !== 1 || node.matches(`script, style, noscript, [hidden], ${AROUND}`)) return 0;
    return childNodes(node).reduce((sum, child) => (sum < enough ? sum + ownLength(child, enough - sum) : sum), 0);
  };
  const escape = (text) => text.replace(/[&<>"]/g, (char) => `&#${char.charCodeAt(0)};`);
  const nextFrame = () => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
  const isShown = (node) => node.checkVisibility({ visibilityProperty: true });

  function attributesOf(node, style) {
    const found = new Map([...node.attributes].map(({ name, value }) => [name, value]));
    const href = found.get("href");
    if (node.localName === "a" && href && (href[0] !== "#" || /^#[/!]/.test(href))) {
      found.set("href", URL.canParse(href, node.baseURI) ? new URL(href, node.baseURI).href : href);
    }
    const marks = [];
    if (style?.display === "none") marks.push("display:none");
    else if (style?.visibility === "hidden") marks.push("visibility:hidden");
    if (style?.textDecorationLine.includes("line-through")) marks.push("text-decoration:line-through");
    if (marks.length) found.set("style", [found.get("style"), ...marks].filter(Boolean).join(";"));
    if (node.localName === "option") node.selected ? found.set("selected", "") : found.delete("selected");
    return [...found].map(([name, value]) => ` ${name}="${escape(value)}"`).join("");
  }

  const currencySign = (node, side) => getComputedStyle(node, side).content.match(/^"(\s?\p{Sc}\s?)"$/u)?.[1] ?? "";

  // `isStyled` is false in the head and under a hidden element, where styles say nothing new.
  function html(node, list, isStyled) {
    if (node.nodeType === 3) return escape(node.data);
    if (node.nodeType !== 1) return "";
    const tag = node.localName;
    const isStale = location.hash.match(/^#[/!]./) && node.matches("link[rel~=canonical], [property='og:url']");
    if (isStale || node.matches("script:not([type*=json i]), noscript, meta[charset], meta[http-equiv=content-type i]")) return "";
    if (tag === "style" && node.getRootNode() !== document) return "";
    if (/^(script|style)$/.test(tag)) {
      return `<${tag}${attributesOf(node)}>${node.textContent.replace(/<\/(?=script|style)/gi, "<\\/")}</${tag}>`;
    }
    const style = isStyled && !/^(input|link|meta|template)$/.test(tag) ? getComputedStyle(node) : null;
    const start = `<${tag}${attributesOf(node, style)}>`;
    if (VOID.test(tag)) return start;
    const stylesInside = tag === "body" || (isStyled && style?.display !== "none");
    let inner = childNodes(node).map((child) => html(child, list, stylesInside)).join("");
    if (style && !node.childElementCount && /^[\d\s.,]+$/.test(inner)) {
      inner = currencySign(node, "::before") + inner + currencySign(node, "::after");
    }
    return tag === "slot" ? inner : `${start}${node === list ? TILES_MARK : ""}${inner}</${tag}>`;
  }

  // A list is known by the tags and first classes above it, which outlast its elements.
  const pathOf = (node) => lineage(node).slice(0, -2).map((each) => `${each.localName}.${each.classList[0] ?? ""}`).join(" ");
  const linksOf = (node) => [node, ...descendants(node)].filter((each) => each.matches("a[href]:not([href='#'], [href^=javascript])"));
  const tilesOf = (list) => children(list).filter((each) => /\d/.test(textOf(each)) || linksOf(each).length);
  const keyOf = (tile) => linksOf(tile).map((link) => link.href).join("\n") || textOf(tile).replace(/\s+/g, " ");
  const listsAt = (path) => descendants(document.body).filter((each) => path?.startsWith(`${each.localName}.`) && pathOf(each) === path);

  const commands = {
    // The seconds of the shortest timer, those since the last change, and whether the page has no text of its own.
    activity() {
      const { timers, changedAt } = window.__gathererActivity;
      const isEmpty = !document.body || ownLength(document.body, 30) < 30;
      const shortest = document.readyState === "complete" ? Math.min(3600, ...timers.values()) : 0;
      return [shortest, (performance.now() - changedAt) / 1000, isEmpty];
    },

    // The element with the most children that are alike and show an amount, or else a link.
    mainList() {
      let best = null, bestScore = 0;
      for (const node of [document.body, ...descendants(document.body)]) {
        if (childNodes(node).length < 2 || node.closest(AROUND) || !isShown(node)) continue;
        const scores = {};
        for (const tile of tilesOf(node)) {
          const kind = `${tile.localName}.${tile.classList[0]}`;
          (scores[kind] ??= []).push(AMOUNT.test(textOf(tile)) ? 20 : 1);
        }
        const sums = Object.values(scores).filter((each) => each[1]).map((each) => each.reduce((a, b) => a + b));
        if (Math.max(0, ...sums) > bestScore) [best, bestScore] = [node, Math.max(...sums)];
      }
      return best && pathOf(best);
    },

    // The list's path, and the key and HTML of each tile that has changed since the last call.
    tiles(known) {
      const path = listsAt(known).length ? known : (commands.mainList() ?? known);
      const state = (window.__gathererActivity.tiles ??= { seen: new WeakMap(), changed: [] });
      const collect = (isWanted) => {
        for (const tile of listsAt(path).flatMap(tilesOf)) {
          const text = textOf(tile);
          if (state.seen.get(tile) === text || !isWanted(text)) continue;
          state.seen.set(tile, text);
          state.changed.push([keyOf(tile), html(tile, null, true)]);
        }
      };
      // A list that drops tiles may replace them twice before the next call.
      state.observer?.disconnect();
      state.observer = new MutationObserver((changes) => {
        const drops = ({ target, removedNodes }) => [...removedNodes].some((each) => each.nodeType === 1) && path?.endsWith(pathOf(target));
        if (changes.some(drops)) collect((text) => AMOUNT.test(text));
      });
      state.observer.observe(document, { childList: true, subtree: true });
      collect(() => true);
      return [path, state.changed.splice(0)];
    },

    // Scrolls the list, or the page, down by most of its height. False if it is at its end.
    async scroll(path) {
      const scrolls = (node) => node.scrollHeight > node.clientHeight + 1 && /auto|scroll/.test(getComputedStyle(node).overflowY);
      const inner = lineage(listsAt(path)[0]).filter(scrolls);
      for (const box of [...inner, document.scrollingElement]) {
        const before = box.scrollTop;
        box.scrollBy({ top: 0.9 * Math.min(box.clientHeight, innerHeight), behavior: "instant" });
        if (box.scrollTop > before) return nextFrame().then(() => true);
      }
      // A list too short to scroll still waits for a scroll, or for its end to come into view.
      const sheet = new CSSStyleSheet();
      sheet.replaceSync("body { transform: translateX(-9999px) !important; transition: none !important }");
      document.adoptedStyleSheets.push(sheet);
      await nextFrame();
      sheet.replaceSync("");
      for (const box of [...inner, document]) box.dispatchEvent(new Event("scroll", { bubbles: true }));
      return nextFrame().then(() => false);
    },

    // The label and names of each control after the list's start that leads to no other address.
    controls(path) {
      const [list] = listsAt(path), tiles = new Set(listsAt(path).flatMap(tilesOf).filter((each) => AMOUNT.test(textOf(each))));
      const all = [document.body, ...descendants(document.body)];
      const found = all.slice(all.indexOf(list) + 1).filter((node) =>
        node.matches(CONTROLS) && isShown(node) && !node.querySelector("a, button")
        && !node.closest("aside, dialog, [role=dialog], :disabled, .disabled, [aria-disabled=true], [aria-expanded]")
        && !node.closest("[class*=carousel i], [class*=slider i], [class*=swiper i], [class*=cookie i]:not(html, body)")
        && !(node.type === "submit" && node.form?.method === "post")
        && !node.closest("a[href]:not([href=''], [href^='#'], [href^=javascript]), a[href^='#/'], a[href^='#!/']")
        && !lineage(node).some((each) => tiles.has(each)));
      window.__gathererActivity.controls = found;
      return found.map((node) => [
        (textOf(node).trim() || node.value || "").slice(0, 200),
        node.ariaLabel || node.title || "",
        [node.id, node.getAttribute("class"), node.rel].join(" "),
      ]);
    },

    click: (index) => window.__gathererActivity.controls[index].click(),

    // The page's HTML, and the keys of the tiles in it. Null if it has too many elements.
    snapshot(path, maxElements) {
      if (document.getElementsByTagName("*").length > maxElements) return null;
      const lists = document.body ? listsAt(path) : [];
      return [html(document.documentElement, lists[0], false), lists.flatMap(tilesOf).map(keyOf)];
    },
  };
  return commands[command](...values);
}
