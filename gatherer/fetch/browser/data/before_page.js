// Runs in every frame before the page's own scripts: keeps track of what the page is waiting for.
(() => {
  for (const name of ["RTCPeerConnection", "webkitRTCPeerConnection", "WebTransport", "SharedWorker"]) {
    delete window[name];
  }
  window.open = () => null;
  window.print = () => {};

  const LONGEST_CHAIN = 3; // A timer that keeps setting itself is a clock or a carousel.
  const activity = { timers: new Map(), changedAt: 0 };
  const { setTimeout: set, clearTimeout: clear } = window;
  let depth = 0;
  window.setTimeout = (call, delay, ...values) => {
    if (typeof call !== "function") return set(call, delay);
    const own = depth + 1;
    const id = set(() => {
      activity.timers.delete(id);
      depth = own;
      try {
        call.apply(window, values);
      } finally {
        depth = 0;
      }
    }, delay);
    if (own <= LONGEST_CHAIN) activity.timers.set(id, (delay || 0) / 1000);
    return id;
  };
  window.clearTimeout = (id) => {
    activity.timers.delete(id);
    clear(id);
  };
  const observer = new MutationObserver(() => {
    activity.changedAt = performance.now();
  });
  const watch = (root) => observer.observe(root, { childList: true, characterData: true, subtree: true });
  watch(document);
  // A closed shadow root could not be read.
  const { attachShadow } = Element.prototype;
  Element.prototype.attachShadow = function (options) {
    const root = attachShadow.call(this, { ...options, mode: "open" });
    watch(root);
    return root;
  };
  Object.defineProperty(window, "__gathererActivity", { value: activity });
})();
