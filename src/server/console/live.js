// Keeps a page fresh by polling, but not while its tab is hidden.

const INTERVAL_MS = 2000;

/** @type {(isCurrent: () => boolean) => Promise<void>} */
let poll = async () => {};
let timer = 0;
let latest = 0;

/** Polls now. A poll that is still under way is no longer current, and must show nothing. */
export async function refresh() {
  clearTimeout(timer);
  const mine = ++latest;
  const isCurrent = () => mine === latest;
  try {
    await poll(isCurrent);
  } finally {
    if (isCurrent() && !document.hidden) timer = setTimeout(refresh, INTERVAL_MS);
  }
}

/** @param {typeof poll} update */
export function keepFresh(update) {
  poll = update;
  document.addEventListener("visibilitychange", () => {
    if (document.hidden) clearTimeout(timer);
    else refresh();
  });
  refresh();
}
