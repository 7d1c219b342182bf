// Draws jobs and what they wait for, from left to right.

/** @import {GraphNode} from "./shapes" */
import { jobAddress } from "./addresses.js";
import { h } from "./dom.js";
import { shorten } from "./format.js";
import { icon } from "./states.js";

const BOX = { width: 196, height: 50 };
const GAP = { x: 48, y: 16 };
const MARGIN = 4;
const LONGEST_NAME = 18;

/** @typedef {{x: number, y: number}} Point */

/**
 * Puts each job one column to the right of its last parent.
 * @param {GraphNode[]} jobs
 */
function layOut(jobs) {
  const columns = new Map(jobs.map(({ name }) => [name, 0]));
  // No chain is longer than the number of jobs.
  for (const _pass of jobs) {
    for (const { name, parents } of jobs) {
      columns.set(name, Math.max(-1, ...parents.map((parent) => columns.get(parent) ?? -1)) + 1);
    }
  }
  /** @type {Map<string, Point>} */
  const corners = new Map();
  /** @type {number[]} */
  const filled = [];
  for (const [name, column] of columns) {
    const row = filled[column] ?? 0;
    filled[column] = row + 1;
    corners.set(name, {
      x: MARGIN + column * (BOX.width + GAP.x),
      y: MARGIN + row * (BOX.height + GAP.y),
    });
  }
  return corners;
}

/**
 * An arrow that skips a column runs in the gap below the boxes, so that none hides it.
 * @param {Point} from
 * @param {Point} to
 */
function arrow(from, to) {
  const start = { x: from.x + BOX.width, y: from.y + BOX.height / 2 };
  const end = { x: to.x, y: to.y + BOX.height / 2 };
  /** @type {(a: Point, b: Point) => string} */
  const bend = (a, b) => `C${(a.x + b.x) / 2} ${a.y} ${(a.x + b.x) / 2} ${b.y} ${b.x} ${b.y}`;
  const lane = from.y + BOX.height + GAP.y / 2;
  const exit = { x: end.x - GAP.x, y: lane };
  const line =
    exit.x > start.x
      ? `${bend(start, { x: start.x + GAP.x, y: lane })}H${exit.x}${bend(exit, end)}`
      : bend(start, end);
  return h("path.edge", { d: `M${start.x} ${start.y}${line}m-6 -4l6 4l-6 4` });
}

/**
 * @param {GraphNode} job
 * @param {Point} corner
 * @param {boolean} isCurrent
 */
function box({ name, parents, word }, { x, y }, isCurrent) {
  const title = `${name}: ${word}${parents.length ? `, runs after ${parents.join(" and ")}` : ""}`;
  return h(
    "a",
    { key: name, href: jobAddress(name), "aria-label": title, "aria-current": isCurrent && "page" },
    h("title", {}, title),
    h("rect", { x, y, ...BOX, rx: 8 }),
    icon(word, { x: x + 12, y: y + 17 }),
    h("text.name", { x: x + 38, y: y + 22 }, shorten(name, LONGEST_NAME)),
    h("text.muted", { x: x + 38, y: y + 38 }, word),
  );
}

/**
 * @param {GraphNode[]} jobs
 * @param {string} current
 */
export function dependencyGraph(jobs, current) {
  const corners = layOut(jobs);
  /** @param {string} name */
  const at = (name) => /** @type {Point} */ (corners.get(name));
  const arrows = jobs.flatMap(({ name, parents }) =>
    parents.filter((parent) => corners.has(parent)).map((parent) => arrow(at(parent), at(name))),
  );
  const boxes = jobs.map((job) => box(job, at(job.name), job.name === current));
  const width = Math.max(...jobs.map(({ name }) => at(name).x)) + BOX.width + MARGIN;
  const height = Math.max(...jobs.map(({ name }) => at(name).y)) + BOX.height + GAP.y;
  return h(
    "div.graph",
    {},
    h("svg", { width, height, role: "group", "aria-label": "Jobs" }, arrows, boxes),
  );
}
