// The history of loads. Its filters and its place are kept in the address.

/** @import {LoadList, Query} from "./shapes" */
import { address } from "./addresses.js";
import { ApiError, get } from "./api.js";
import { h } from "./dom.js";
import { count, plural } from "./format.js";
import { loadTable } from "./loads.js";
import { empty, faultCallout, heading, link, section } from "./parts.js";

const STATES = ["failed", "finished", "running", "queued", "prepared", "cancelled", "undone"];
// The server tests only so many loads for each request.
const MOST_LOOKS = 8;

/** @param {SubmitEvent & {target: HTMLFormElement}} event */
function onsubmit(event) {
  event.preventDefault();
  const pairs = [...new FormData(event.target)].map(([name, value]) => [
    name,
    String(value).trim(),
  ]);
  location.assign(address("history", Object.fromEntries(pairs)));
}

/** @param {Record<string, string>} filters */
function filterForm(filters) {
  /**
   * @param {string} title
   * @param {string} name
   */
  const field = (title, name, type = "text") =>
    h("label", {}, title, h("input", { name, type, value: filters[name], autocapitalize: "none" }));
  // An address may also have one of Doris's names.
  const states = [...new Set(["", ...STATES, filters.state ?? ""])].map((value) =>
    h("option", { value, selected: value === filters.state }, value || "any"),
  );
  return h(
    "form.filters",
    { role: "search", onsubmit },
    field("Label contains", "label"),
    field("Database", "database"),
    field("Table", "table"),
    field("Job", "job"),
    h("label", {}, "State", h("select", { name: "state" }, states)),
    field("Day", "day", "date"),
    h(
      "div.actions",
      {},
      h("button.primary", {}, "Filter"),
      Object.values(filters).some(Boolean) && link("history", "Clear"),
    ),
  );
}

/**
 * Goes on to older loads for a while, until one matches.
 * @param {Query} query
 * @returns {Promise<LoadList>}
 */
async function search(query) {
  /** @type {LoadList} */
  const first = await get("loads", query);
  let list = first;
  for (let looks = 1; looks < MOST_LOOKS && !query.after; looks++) {
    if (list.loads.length || list.older === null) break;
    list = await get("loads", { ...query, before: list.older });
  }
  const isWhole = first.newer === null && list.older === null;
  const total = Math.max(list.total, list.loads.length);
  return { ...list, newer: first.newer, total, total_is_exact: list.total_is_exact || isWhole };
}

/**
 * @param {LoadList} list
 * @param {Query} filters
 */
function results({ loads, total, total_is_exact, older, newer }, filters) {
  const all = `${total_is_exact ? "" : "at least "}${plural(total, "load")}`;
  const pager = h(
    "nav.pager",
    { "aria-label": "More loads" },
    newer !== null &&
      h("a.button", { href: address("history", { ...filters, after: newer }) }, "Newer"),
    older !== null &&
      h(
        "a.button",
        { href: address("history", { ...filters, before: older }) },
        loads.length ? "Older" : "Search older loads",
      ),
  );
  if (!loads.length && older !== null) {
    const partly = "Only the newest loads were searched, and none of them matches. Older ones may.";
    return [section("No match so far", empty(partly)), pager];
  }
  if (!loads.length && newer !== null) {
    return [section("No more loads", empty("No load on this page matches.")), pager];
  }
  const none = Object.values(filters).some(Boolean)
    ? "No load matches these filters, of those that you may see."
    : "No loads here yet, of those that you may see.";
  const title = loads.length < total ? `${count(loads.length)} of ${all}` : all;
  return [section(title, loads.length ? loadTable(loads) : empty(none)), pager];
}

/** @type {import("./main.js").Page} */
export async function historyPage({ label, database, table, job, state, day, before, after }) {
  const filters = { label, database, table, job, state, day };
  const found = await search({ ...filters, before, after }).then(
    (list) => results(list, filters),
    (error) => {
      // The form stays, so that a bad filter can be corrected.
      if (error instanceof ApiError && error.status === 400) return faultCallout(error.fault);
      throw error;
    },
  );
  return { title: "History", body: [heading({ title: "History" }), filterForm(filters), found] };
}
