// The chart of rows over time, by hour or by day.

/** @import {Bucket, Query} from "./shapes" */
import { address, currentQuery } from "./addresses.js";
import { get } from "./api.js";
import { h } from "./dom.js";
import { compact, count, plural } from "./format.js";
import { refresh } from "./live.js";
import { byPlace, empty, folded, link, notable, section, table } from "./parts.js";

const HEIGHT = 120;
const THINNEST = 2;

/** @param {string} by */
function choose(by) {
  history.replaceState(null, "", address(location.pathname, { ...currentQuery(), by }));
  refresh();
}

/**
 * The least of 2, 4, 6, 8, 10, 20, 40… that is no less than the value.
 * @param {number} value
 */
function axisTop(value) {
  const step = 2 * 10 ** Math.floor(Math.log10(Math.max(value, 2) / 2));
  return Math.max(Math.ceil(value / step), 1) * step;
}

/**
 * @param {Bucket[]} buckets
 * @param {number} top The rows of a bar that fills the height.
 */
function bars(buckets, top) {
  const slot = 100 / buckets.length;
  /** @param {number} rows */
  const heightOf = (rows) => rows && Math.max((rows / top) * HEIGHT, THINNEST);
  return buckets.map((bucket, index) => {
    const column = { x: `${(index + 0.15) * slot}%`, width: `${0.7 * slot}%` };
    const loaded = heightOf(bucket.loaded_rows);
    const rejected = heightOf(bucket.filtered_rows);
    const rows = `${plural(bucket.loaded_rows, "row")} loaded, ${count(bucket.filtered_rows)} rejected`;
    const loads = `${plural(bucket.loads, "load")}, ${count(bucket.failed_loads)} failed`;
    return h(
      "g",
      { key: bucket.start },
      h("title", {}, `${bucket.label}: ${rows}; ${loads}`),
      h("rect.slot", { ...column, y: 0, height: HEIGHT }),
      h("rect.loaded", { ...column, y: HEIGHT - loaded, height: loaded }),
      h("rect.rejected", { ...column, y: HEIGHT - loaded - rejected - 1, height: rejected }),
      bucket.failed_loads > 0 &&
        h("text.failure", { x: `${(index + 0.5) * slot}%`, y: HEIGHT + 13 }, "×"),
    );
  });
}

/** @param {Bucket[]} buckets */
function chart(buckets) {
  /** @param {"loaded_rows" | "filtered_rows" | "failed_loads"} figure */
  const sum = (figure) => buckets.reduce((total, bucket) => total + bucket[figure], 0);
  const top = axisTop(Math.max(...buckets.map((each) => each.loaded_rows + each.filtered_rows)));
  const grid = [0, HEIGHT / 2, HEIGHT].map((y) => h("line", { x1: 0, x2: "100%", y1: y, y2: y }));
  const marks = [0, Math.floor(buckets.length / 2), buckets.length - 1];
  const picture = { height: HEIGHT + 16, role: "img", "aria-label": "Rows over time, as bars" };
  return h(
    "div.chart",
    {},
    h(
      "ul.legend",
      {},
      h("li.loaded", {}, `${plural(sum("loaded_rows"), "row")} loaded`),
      h("li.rejected", {}, `${count(sum("filtered_rows"))} rejected`),
      h("li.failure", {}, plural(sum("failed_loads"), "failed load")),
    ),
    h(
      "div.y-axis",
      { "aria-hidden": "true" },
      [top, top / 2, 0].map((y) => h("span", {}, compact(y))),
    ),
    h("svg", picture, grid, bars(buckets, top)),
    h(
      "div.x-axis",
      { "aria-hidden": "true" },
      marks.map((x) => h("span", {}, buckets[x].label)),
    ),
  );
}

/**
 * @param {Bucket[]} buckets
 * @param {Query} scope
 */
function figures(buckets, scope) {
  /** @param {Bucket} bucket */
  const day = ({ label }) => link(address("history", { ...scope, day: label.slice(0, 10) }), label);
  return table(buckets, byPlace, [
    ["From", "main", day],
    ["Loaded", "number", (bucket) => count(bucket.loaded_rows)],
    ["Rejected", "number", (bucket) => notable(bucket.filtered_rows)],
    ["Loads", "number", (bucket) => count(bucket.loads)],
    ["Failed", "number", (bucket) => notable(bucket.failed_loads)],
  ]);
}

/** @param {Query} scope A database and table, or nothing for all. */
export async function volumeSection(scope) {
  const by = currentQuery().by === "day" ? "day" : "hour";
  /** @type {{buckets: Bucket[]}} */
  const { buckets } = await get("totals", { by, ...scope });
  const spans = { hour: "48 hours", day: "30 days" };
  const choices = Object.entries(spans).map(([unit, span]) =>
    h("button", { "aria-pressed": String(unit === by), onclick: () => choose(unit) }, span),
  );
  const busy = buckets.filter((bucket) => bucket.loads || bucket.failed_loads).reverse();
  const body = busy.length
    ? [chart(buckets), folded(`Figures by ${by}`, figures(busy, scope))]
    : empty(`Nothing was loaded in the last ${spans[by]}, as far as you may see.`);
  return section(
    "Rows over time",
    body,
    h("div.switch", { role: "group", "aria-label": "Span" }, choices),
  );
}
