// The parts that pages are built from.

/** @import {Attributes, Child, Children} from "./dom.js" */
/** @import {Fault, TableName} from "./shapes" */
import { jobAddress, tableAddress } from "./addresses.js";
import { h } from "./dom.js";
import { capitalized, count, relativeTime, shorten, UNKNOWN, wallTime } from "./format.js";
import { icon, toneOf } from "./states.js";

const LONGEST_INLINE = 300;

/**
 * @param {string} href
 * @param {Children} children
 */
export const link = (href, ...children) => h("a", { href }, children);

/** @param {string} name */
export const jobLink = (name) => link(jobAddress(name), name);

/** @param {TableName} table */
export const tableLink = (table) => link(tableAddress(table), `${table.database}.${table.name}`);

/** @param {Children} items */
export const commaList = (items) =>
  items.length ? items.map((item, index) => [index > 0 && ", ", item]) : null;

/** @param {Children} children */
export const aside = (...children) => h("div.aside", {}, children);

/** @param {Children} children */
export const empty = (...children) => h("p.empty", {}, children);

/**
 * @param {{parent?: Child, title: string, state?: Child, summary?: Child, actions?: Child}} parts
 */
export function heading({ parent, title, state, summary, actions }) {
  return h(
    "div.heading",
    {},
    h(
      "div",
      {},
      parent && h("p.parent", {}, parent),
      h("div.title", {}, h("h1", {}, title), state),
      summary && h("p.summary", {}, summary),
    ),
    actions && h("div.actions", {}, actions),
  );
}

/**
 * @param {string} title
 * @param {Child} body
 * @param {Child} [tools] Beside the title.
 */
export function section(title, body, tools) {
  const head = h("div.section-head", {}, h("h2", {}, title), tools);
  return h("section", { "aria-label": title }, head, h("div.card", {}, body));
}

/**
 * @param {string} summary
 * @param {Child} body
 */
export const folded = (summary, body) => h("details.fold", {}, h("summary", {}, summary), body);

/** @param {string} text */
export const code = (text) => h("pre", { tabindex: 0 }, text);

/**
 * Text that may be huge. If so its start is shown, and opens to all of it.
 * @param {string | null | undefined} text
 */
export function clamped(text) {
  if (!text || (text.length <= LONGEST_INLINE && text.split("\n").length <= 4)) return text;
  const start = h("span.clamp", {}, shorten(text, LONGEST_INLINE));
  return h("details.long", {}, h("summary", {}, start), code(text));
}

/**
 * An error in a row of a list. The row leads to all of it.
 * @param {string | null} text
 */
export const errorLine = (text) =>
  text && h("div.error-line.clamp", {}, shorten(text, LONGEST_INLINE));

/**
 * How long ago, and the time itself.
 * @param {string | null} instant
 * @param {string} [otherwise]
 */
export function time(instant, otherwise = UNKNOWN) {
  if (!instant) return otherwise;
  const exact = h("span.exact", {}, wallTime(instant));
  return h("time", { datetime: instant }, relativeTime(instant), " ", exact);
}

/**
 * A count that deserves a look unless it is 0.
 * @param {number | null} value
 */
export const notable = (value) => h(value ? "span.notable" : "span.muted", {}, count(value));

/**
 * Leaves out the pairs without a value.
 * @param {[string, Child][]} pairs
 * @param {"facts" | "figures"} [look]
 */
export function facts(pairs, look = "facts") {
  const items = pairs
    .filter(([, value]) => value)
    .map(([name, value]) => h("div", { key: name }, h("dt", {}, name), h("dd", {}, value)));
  return h("dl", { class: look }, items);
}

/**
 * @param {string} word Gives it the look of that state.
 * @param {Child} title
 * @param {Children} body
 */
export function callout(word, title, ...body) {
  const text = h("div", {}, h("div.callout-title", {}, title), body);
  return h("div.callout", { class: toneOf(word) }, icon(word), text);
}

/**
 * @param {Fault} fault
 * @param {Child} [more]
 */
export function faultCallout({ cause, file, place, hint }, more) {
  const where = facts([
    ["File", file && h("code", {}, file)],
    ["Place", clamped(place)],
    ["Hint", clamped(hint)],
  ]);
  return callout("failed", clamped(capitalized(cause)), where, more);
}

/**
 * On a narrow screen each row becomes a block. Its "main" cells get a line each, and the others
 * their column's name. The roles are spelled out since that layout would drop them.
 * @template Row
 * @param {Row[]} rows
 * @param {(row: Row, index: number) => Attributes} attributesOf Gives at least a key.
 * @param {[name: string, look: "main" | "state" | "number" | "text", cell: (row: Row) => Child][]} columns
 */
export function table(rows, attributesOf, columns) {
  const names = columns.map(([name, look]) =>
    h("th", { role: "columnheader", scope: "col", class: `is-${look}` }, name),
  );
  const lines = rows.map((row, index) => {
    const cells = columns.map(([name, look, cell]) =>
      h("td", { role: "cell", class: `is-${look}`, "data-name": name }, cell(row)),
    );
    return h("tr", { role: "row", ...attributesOf(row, index) }, cells);
  });
  const head = h("thead", {}, h("tr", { role: "row" }, names));
  return h("table", { role: "table" }, head, h("tbody", {}, lines));
}

/**
 * For the rows of a table that never changes its order.
 * @param {unknown} _row
 * @param {number} key
 */
export const byPlace = (_row, key) => ({ key });
