// One key answers the first pair of the review queue. A key that is held down answers only once.
document.addEventListener("keydown", (event) => {
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const key = CSS.escape(event.key.toLowerCase());
  document.querySelector(`[aria-keyshortcuts="${key}"]`)?.click();
});
