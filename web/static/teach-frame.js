// The stored page in its frame. It runs no script, so clicks are read from out here.

const oneLine = (text) => text.replace(/\s+/g, " ").trim();

// What a click can mean, likeliest first, as [kind, value] pairs.
export function choicesAt(piece) {
  const choices = [["Part", piece.ownerDocument.getSelection().toString()]];
  if (piece.dataset.image) choices.push(["Image", piece.dataset.image]);
  const whole = piece.closest("a, h1, h2, h3, h4");
  if (whole?.querySelector(":scope > :is(b, strong, em)")) choices.push(["Text", whole.innerText]);
  choices.push(["Text", piece.textContent]);
  const text = oneLine(piece.textContent);
  let wider = piece;
  while (text && wider.parentElement && oneLine(wider.textContent) === text) {
    wider = wider.parentElement;
  }
  if (wider.textContent.length < text.length * 3 + 80) choices.push(["Wider", wider.innerText]);
  choices.push(["Link", piece.closest("[data-link]")?.dataset.link ?? ""]);
  const seen = new Set([""]);
  return choices
    .map(([kind, value]) => [kind, oneLine(value)])
    .filter(([, value]) => !seen.has(value) && seen.add(value));
}

// Tints the values of each field. Returns the first one.
export function highlight(page, matches) {
  const pieces = [...page.querySelectorAll("[data-at]")];
  const starts = pieces.map((piece) => Number(piece.dataset.at));
  for (const piece of page.querySelectorAll("[class]")) piece.className = "";
  for (const { spans } of matches) {
    Object.values(spans).forEach((places, number) => {
      for (const [start, end] of places) {
        for (let at = lastUpTo(starts, start); at < starts.length && starts[at] <= end; at++) {
          const piece = pieces[at];
          const isImage = "image" in piece.dataset;
          const overlaps = starts[at] < end && start < starts[at] + piece.textContent.length;
          if (isImage ? start === end && starts[at] === start : overlaps) {
            piece.className ||= `tint-${number % 6}`;
          }
        }
      }
    });
  }
  return page.querySelector("[class^=tint]");
}

// The last piece that starts before a place, or the first.
function lastUpTo(starts, place) {
  let [low, high] = [0, starts.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (starts[middle] < place) low = middle + 1;
    else high = middle;
  }
  return Math.max(low - 1, 0);
}
