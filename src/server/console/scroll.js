// Brings back the scroll position after Back or Reload. The browser tries that before the page has
// fetched its content, when there is nothing to scroll yet.

const key = () => `scroll ${location.href}`;
const [arrival] = /** @type {PerformanceNavigationTiming[]} */ (
  performance.getEntriesByType("navigation")
);

/** Call it once, when the content is there. */
export function restoreScroll() {
  if (arrival?.type !== "navigate") scrollTo(0, Number(sessionStorage.getItem(key())));
  addEventListener("pagehide", () => sessionStorage.setItem(key(), String(scrollY)));
}
