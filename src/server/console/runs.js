// A job's runs, as pictures and as a list.

/** @import {Run} from "./shapes" */
import { jobAddress } from "./addresses.js";
import { h } from "./dom.js";
import { count, duration, secondsTaken, wallTime } from "./format.js";
import { aside, errorLine, link, notable, table, time } from "./parts.js";
import { badge, icon, toneOf } from "./states.js";

const CHARTED_RUNS = 30;
const HEIGHT = 64;

/** @param {Run} run */
export const runName = (run) => (run.due_at ? `Run for ${wallTime(run.due_at)}` : `Run ${run.id}`);

/**
 * A failure is also taller than the rest.
 * @param {string[]} words Oldest first.
 */
export function runStrip(words) {
  if (!words.length) return "none";
  const tally = [...new Set(words)].map(
    (word) => `${words.filter((each) => each === word).length} ${word}`,
  );
  const marks = words.map((word) => h("span", { class: toneOf(word), title: word }));
  return h("span.strip", { role: "img", "aria-label": tally.join(", ") }, marks);
}

/**
 * A bar for each run, as tall as it took.
 * @param {string} job
 * @param {Run[]} runs Newest first.
 * @param {number | undefined} chosen
 */
export function runChart(job, runs, chosen) {
  const shown = runs.slice(0, CHARTED_RUNS);
  const longest = Math.max(...shown.map((run) => secondsTaken(run) ?? 0));
  const bars = shown.map((run) => {
    const seconds = secondsTaken(run);
    const height = Math.max(((seconds ?? 0) / (longest || 1)) * HEIGHT, 3);
    const title = `${runName(run)}: ${run.word}, ${duration(seconds)}`;
    const bar = h("rect", { y: HEIGHT - height, width: 16, height, rx: 2 });
    return h(
      "a",
      {
        key: run.id,
        href: jobAddress(job, run.id),
        class: toneOf(run.word),
        title,
        "aria-label": title,
        "aria-current": run.id === chosen && "true",
      },
      h("svg", { width: 16, height: HEIGHT, "aria-hidden": "true" }, bar),
      icon(run.word),
    );
  });
  const caption = aside(`The newest is on the right. The tallest took ${duration(longest)}.`);
  return h("div.run-chart", {}, h("div.run-bars", {}, bars), caption);
}

/**
 * @param {string} job
 * @param {Run[]} runs
 * @param {number | undefined} chosen
 */
export function runTable(job, runs, chosen) {
  /** @param {Run} run */
  const describe = (run) => [
    h("span.name", {}, link(jobAddress(job, run.id), runName(run))),
    errorLine(run.error),
  ];
  return table(runs, (run) => ({ key: run.id, class: run.id === chosen && "chosen" }), [
    ["State", "state", badge],
    ["Run", "main", describe],
    ["Loaded", "number", (run) => count(run.loaded_rows)],
    ["Rejected", "number", (run) => notable(run.filtered_rows)],
    ["Took", "number", (run) => duration(secondsTaken(run))],
    ["Started", "text", (run) => time(run.started_at)],
  ]);
}
