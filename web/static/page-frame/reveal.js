// Does what the page's scripts and its visitor would have done: closes what covers the page,
// lets it scroll, and shows what waits to be shown. An important inline style outweighs all others.

import { isVisible } from "./content.js";

const COVER_NAMES = /cookie|consent|gdpr|modal|popup|overlay|backdrop|newsletter|preloader/i;
const AWAITS_SCRIPT = ".ng-cloak, [hidden][id^='S:'], .owl-carousel";
const HIDING_CLASS = /^(?:(?:is|js|u)-)?(?:hidden|hide|d-none|invisible|loading)$/;
const AMOUNT = /\p{Sc}\s?[1-9]|[1-9][\d.,]*\s?\p{Sc}|[1-9]\d*[.,]\d\d(?!\d)/u;
const MENUS = "nav, header, [role=navigation], [role=menu], [class*=menu i], [class*=dropdown i]";

const styleOf = (element, part) => element.ownerDocument.defaultView.getComputedStyle(element, part);
const lengthOf = (element) => element.textContent.replace(/\s+/g, "").length;

function force(element, styles) {
  for (const [name, value] of Object.entries(styles)) element.style.setProperty(name, value, "important");
}

// With `everything`, all hidden content is shown too. Returns the number of covers taken away.
export function reveal(page, everything) {
  const total = lengthOf(page.body);
  const isMain = (element) => lengthOf(element) > total / 2 && !isNamedCover(element);
  let covers = 0;
  for (const element of [page.documentElement, page.body]) unlock(element);
  // Level by level, so that the browser works out the styles once for each.
  for (let level = [...page.body.children]; level.length; ) {
    const changes = level.map((element) => changesFor(element, isMain, everything));
    level = level.flatMap((element, index) => {
      const { isCover, isShut, styles = {} } = changes[index];
      if (styles.display && !everything) show(element);
      else force(element, isCover ? { display: "none" } : styles);
      covers += Boolean(isCover && lengthOf(element));
      return isCover || isShut || element.matches("svg, select") ? [] : [...element.children];
    });
  }
  for (const element of [page.documentElement, page.body, ...page.body.children]) {
    const parts = ["before", "after"].filter((part) => styleOf(element, `::${part}`).position === "fixed");
    if (parts.length) element.dataset.gathererCover = parts.join(" ");
  }
  if (everything) for (const fold of page.querySelectorAll("details")) fold.open = true;
  else uncoverPrices(page);
  return covers;
}

// A page whose prices are nearly all hidden is waiting for a script.
function uncoverPrices(page) {
  const texts = page.createTreeWalker(page.body, NodeFilter.SHOW_TEXT);
  const prices = [];
  while (texts.nextNode() && prices.length < 500) {
    const { data, parentElement } = texts.currentNode;
    const isPrice = data.length < 40 && AMOUNT.test(data) && !parentElement.closest(`${MENUS}, select, svg`);
    if (isPrice) prices.push(parentElement);
  }
  if (prices.filter(isVisible).length * 5 > prices.length) return;
  const isInCover = (element) => element !== page.body && (isNamedCover(element) || isInCover(element.parentElement));
  prices.filter((each) => !isInCover(each)).forEach(uncover);
}

// Shows an element that is known to matter, whatever hides it.
export function uncover(element) {
  for (let each = element; each && !isVisible(element); each = each.parentElement) {
    show(each);
    if (each.matches("details")) each.open = true;
  }
}

// Taking away what hides an element lets it keep its own layout, which forcing it would not.
function show(element) {
  if (styleOf(element).display === "none") {
    element.style.removeProperty("display");
    element.hidden = false;
    element.classList.remove(...[...element.classList].filter((name) => HIDING_CLASS.test(name)));
  }
  force(element, showing(element, styleOf(element)));
}

function unlock(element) {
  const style = styleOf(element);
  const isRoot = element === element.ownerDocument.documentElement;
  show(element);
  force(element, { filter: "none", overflow: isRoot ? "auto" : "visible" });
  if (style.position === "fixed") force(element, { position: "static" });
}

function changesFor(element, isMain, everything) {
  const style = styleOf(element);
  const isInFlow = !["absolute", "fixed"].includes(style.position);
  const isHidden = style.display === "none" || style.visibility !== "visible" || style.opacity === "0";
  if (element.matches("template, datalist, input[type=hidden]")) return { isShut: true };
  if (everything && (isHidden || style.position === "fixed")) {
    if (!lengthOf(element) && !element.matches("img, :has(img)")) return { isCover: true };
    const inFlow = { position: "static", transform: "none", height: "auto", "max-height": "none" };
    return { styles: { ...showing(element, style), ...inFlow } };
  }
  if (isHidden) {
    const isFading = style.display !== "none" && (isInFlow || element.matches("img:first-of-type"));
    const waits = element.matches(AWAITS_SCRIPT) || isFading || element.matches("img[class*=lazy]");
    const isShown = (waits && !element.closest(MENUS) && !isNamedCover(element)) || isMain(element);
    const floats = style.position === "fixed" && !isMain(element);
    return isShown && !floats ? { styles: showing(element, style) } : { isShut: true };
  }
  if (style.position === "sticky") return { styles: { position: "relative", inset: "auto" } };
  if (style.filter.includes("blur") && lengthOf(element)) return { styles: { filter: "none" } };
  if (!isInFlow) return placing(element, style, isMain);
  const isCutOff = ["hidden", "clip"].includes(style.overflowY) && element.scrollHeight > element.clientHeight + 40;
  if (isCutOff && everything) return { styles: { height: "auto", "max-height": "none" } };
  return isCutOff && isMain(element) ? { styles: { "overflow-y": "auto" } } : {};
}

// A header or a side bar stays where the page starts. Whatever else floats over it is a cover.
function placing(element, style, isMain) {
  const { innerWidth, innerHeight } = element.ownerDocument.defaultView;
  const { top, width, height } = element.getBoundingClientRect();
  const fills = width > innerWidth * 0.9 && height > innerHeight * 0.9;
  if (style.position === "absolute") {
    const isVeil = fills && parseInt(style.zIndex) > 9 && !lengthOf(element) && !element.matches("img, :has(img)");
    const isDialog = element.matches("dialog, [aria-modal=true], [role$=dialog]");
    const isOnTop = element.offsetParent === element.ownerDocument.body && isNamedCover(element);
    return { isCover: (isVeil || isDialog || isOnTop) && !isMain(element) };
  }
  if (isMain(element) && (element.matches("main, :has(main, h1, img)") || lengthOf(element) > 2000)) {
    return { styles: { "overflow-y": "auto" } };
  }
  const isHeader = top < innerHeight / 5 && height < innerHeight / 3;
  const isSideBar = width < innerWidth / 3 && height > innerHeight / 2;
  if ((isHeader || isSideBar) && !isNamedCover(element)) return { styles: { position: "absolute" } };
  return { isCover: true };
}

function showing(element, style) {
  return {
    ...(style.display === "none" && { display: element.matches("[hidden], dialog") ? "block" : "revert" }),
    ...(style.visibility !== "visible" && { visibility: "visible" }),
    ...(style.opacity === "0" && { opacity: "1" }),
    ...(style.opacity === "0" && style.position === "static" && { transform: "none" }),
  };
}

function isNamedCover(element) {
  const isNamed = COVER_NAMES.test(`${element.id} ${element.getAttribute("class")}`);
  return isNamed && !element.querySelector("main, h1");
}
