// Picks the page by the address, has the user log in, and keeps the page fresh.

/** @import {Session} from "./shapes" */
import { address, currentQuery } from "./addresses.js";
import { ApiError, get } from "./api.js";
import { byId, render } from "./dom.js";
import { now, useServerClock } from "./format.js";
import { showConnection, showFrame, showLost } from "./frame.js";
import { keepFresh } from "./live.js";
import { logIn } from "./login.js";
import { historyPage } from "./page-history.js";
import { jobPage } from "./page-job.js";
import { jobsPage } from "./page-jobs.js";
import { loadPage } from "./page-load.js";
import { overviewPage } from "./page-overview.js";
import { streamPage } from "./page-stream.js";
import { tablePage } from "./page-table.js";
import { tablesPage } from "./page-tables.js";
import { faultCallout, heading } from "./parts.js";
import { restoreScroll } from "./scroll.js";

/**
 * A page fetches what it shows, and describes it.
 * @typedef {{title: string, body: import("./dom.js").Child}} Content
 * @typedef {(query: Record<string, string>) => Promise<Content>} Page
 */

/** @type {Record<string, [page: Page, tab: string]>} */
const PAGES = {
  "": [overviewPage, "Overview"],
  history: [historyPage, "History"],
  load: [loadPage, "History"],
  jobs: [jobsPage, "Jobs"],
  job: [jobPage, "Jobs"],
  stream: [streamPage, "Jobs"],
  tables: [tablesPage, "Tables"],
  table: [tablePage, "Tables"],
};

/** @type {Session | null} */
let session = null;
/** @type {Promise<void> | null} */
let pendingLogin = null;
/** @type {number | null} */
let freshAt = null;

const pageName = () => location.pathname.slice(location.pathname.lastIndexOf("/") + 1);

/** The front page once held the history too, and bookmarks of that still work. */
function followOldAddress() {
  if (pageName()) return;
  const { database, label, state, before, month } = currentQuery();
  if (database || label || state || before) {
    history.replaceState(null, "", address("history", { database, label, state, before }));
  } else if (month) {
    history.replaceState(null, "", address("./", { by: "day" }));
  }
}

followOldAddress();
const [page, tab] = PAGES[pageName()] ?? PAGES[""];

/** @param {Session} started */
function begin(started) {
  session = started;
  useServerClock(session);
  showFrame(session, tab);
}

/** @param {Content} content */
function show({ title, body }) {
  document.title = `${title} · lade`;
  render(byId("main"), body);
}

/** The page is only hidden meanwhile, so the same user finds it as they left it. */
async function awaitLogin() {
  const main = byId("main");
  main.hidden = true;
  document.title = "Log in · lade";
  showFrame(null, tab);
  showConnection();
  const started = await logIn(
    session ? "Your login has ended. Log in again to go on." : "Use your lade user and password.",
  );
  pendingLogin = null;
  if (session && session.user !== started.user) return location.reload();
  begin(started);
  main.hidden = false;
  main.focus({ preventScroll: true });
}

/** @param {ApiError} error */
function showError({ status, fault }) {
  if (status === 0) return showLost(freshAt);
  if (status >= 500 && freshAt) {
    return showConnection(faultCallout(fault, "This page is out of date. Trying again…"));
  }
  const title = { 403: "Not allowed", 404: "Not found" }[status] ?? "This page cannot be shown";
  showConnection();
  show({ title, body: [[heading({ title }), faultCallout(fault)]] });
}

/** @param {() => boolean} isCurrent */
async function update(isCurrent) {
  await pendingLogin;
  try {
    if (!session) begin(await get("session"));
    const content = await page(currentQuery());
    if (!isCurrent()) return;
    show(content);
    showConnection();
    if (!freshAt) restoreScroll();
    freshAt = now();
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    if (!isCurrent()) return;
    if (error.status !== 401) return showError(error);
    pendingLogin ??= awaitLogin();
    await update(isCurrent);
  }
}

keepFresh(update);
