// A job's steps as a chain, each with what it did in one run.

/** @import {Load, RunDetail, Step} from "./shapes" */
import { h } from "./dom.js";
import { duration, plural, secondsTaken } from "./format.js";
import { loadLink, progressOf } from "./loads.js";
import { aside, code, errorLine, tableLink } from "./parts.js";
import { icon } from "./states.js";

/**
 * @param {number} number
 * @param {RunDetail | null} run
 * @param {Load[]} loads The step's, newest first.
 */
function wordOf(number, run, loads) {
  if (!run) return "not run";
  if (run.word === "succeeded" || loads[0]?.word === "finished") return "finished";
  // A run that has not started goes on after the steps that earlier tries have committed.
  const committed = run.loads.filter((load) => load.word === "finished");
  const current = run.step || Math.max(0, ...committed.map((load) => load.step ?? 1)) + 1;
  if (number === current) return run.word;
  return loads[0]?.word ?? (number < current ? "finished" : "not run");
}

/**
 * @param {Load} load
 * @param {string} stepWord
 */
function loadLine(load, stepWord) {
  const outcome = [
    load.word !== stepWord && load.word,
    load.loaded_rows && plural(load.loaded_rows, "row"),
    load.filtered_rows && `${plural(load.filtered_rows, "row")} rejected`,
    load.started_at && duration(secondsTaken(load)),
  ];
  return h(
    "div",
    { key: load.id },
    aside(
      loadLink(load),
      outcome.filter(Boolean).map((part) => ` · ${part}`),
    ),
    errorLine(load.error),
    load.progress && progressOf(load.progress),
  );
}

/**
 * @param {Step[]} steps
 * @param {RunDetail | null} run
 */
export function stepChain(steps, run) {
  const items = steps.map(({ number, kind, database, table, sql }) => {
    const loads = (run?.loads ?? []).filter((load) => (load.step || 1) === number);
    loads.sort((a, b) => b.id - a.id);
    const word = wordOf(number, run, loads);
    const title = h(
      "div",
      {},
      h("span.name", {}, `${number}. ${kind} `),
      database && table && tableLink({ database, name: table }),
      run && h("span.muted", {}, ` · ${word}`),
    );
    const lines = loads.map((load) => loadLine(load, word));
    const statement = sql && h("details.sql", {}, h("summary", {}, "SQL"), code(sql));
    return h("li", { key: number }, icon(word), h("div", {}, title, lines, statement));
  });
  return h("ol.steps", {}, items);
}
