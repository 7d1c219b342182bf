// What surrounds every page: the navigation, the footer, and word of a lost server.

/** @import {Session} from "./shapes" */
import { perform } from "./actions.js";
import { post } from "./api.js";
import { byId, h, render } from "./dom.js";
import { wallTime, zoneName } from "./format.js";
import { callout } from "./parts.js";

const TABS = [
  ["Overview", "./"],
  ["History", "history"],
  ["Jobs", "jobs"],
  ["Tables", "tables"],
];

async function logOut() {
  await post("logout");
  // Nothing of this user's stays in the document.
  location.reload();
  return { message: "You are logged out." };
}

/**
 * @param {Session | null} session
 * @param {string} currentTab
 */
export function showFrame(session, currentTab) {
  const logo = h("img", { src: "console/icon.svg", alt: "", width: 22, height: 22 });
  const tabs = TABS.map(([name, href]) =>
    h("a", { href, "aria-current": name === currentTab && "page" }, name),
  );
  const out = h("button", { onclick: (event) => perform(event.currentTarget, logOut) }, "Log out");
  render(
    byId("header"),
    h("span.brand", {}, logo, "lade"),
    session && h("nav", { "aria-label": "Pages" }, tabs),
    session && h("div.account", {}, h("span", {}, session.user), out),
  );
  render(byId("footer"), session && `lade ${session.version} · Times are in ${zoneName()}`);
}

/** @param {number | null} freshAt When the page was last brought up to date, if ever. */
export function showLost(freshAt) {
  const age = freshAt && `This page shows how things stood at ${wallTime(freshAt)}. `;
  const notice = callout("warning", "The server does not answer", age, "Trying again…");
  render(byId("connection"), notice);
}

/** @param {import("./dom.js").Child} [trouble] */
export function showConnection(trouble) {
  render(byId("connection"), trouble);
}
