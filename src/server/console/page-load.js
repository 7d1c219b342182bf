// One load: why it failed, what it read, and what to do next.

/** @import {Alteration, Load, LoadDetail, LoadFile} from "./shapes" */
import { actionButton } from "./actions.js";
import { address, loadAddress } from "./addresses.js";
import { ApiError, get } from "./api.js";
import { h } from "./dom.js";
import { count, duration, plural, secondsTaken, size } from "./format.js";
import { destination, loadTable, originLink, progressOf } from "./loads.js";
import {
  aside,
  byPlace,
  callout,
  clamped,
  code,
  empty,
  facts,
  faultCallout,
  heading,
  link,
  notable,
  section,
  table,
  time,
} from "./parts.js";
import { placeOf, rejectsSection } from "./rejects.js";
import { badge } from "./states.js";

/** @type {Record<string, [title: string, text: string]>} */
const EXPLANATIONS = {
  queued: ["This load waits in the queue", "It starts when a worker and its table are free."],
  prepared: ["This load waits for its second phase", "Its rows appear once the client commits it."],
  cancelled: ["This load was cancelled", "None of its rows were loaded."],
  undone: ["This load was undone", "Its rows were taken out of the table again."],
};

/** @param {LoadDetail} load */
function nextStep(load) {
  const success = load.attempts.find((other) => other.id > load.id && other.word === "finished");
  if (success)
    return ["Since then, ", link(loadAddress(success.id), "a later attempt"), " has finished."];
  const where = load.job ? ["go on at the job ", originLink(load)] : "run it again";
  return ["No rows were loaded. Remove the cause, then ", where, "."];
}

/** @param {LoadDetail} load */
function verdict(load) {
  if (load.word === "failed") {
    const fault = load.failure ?? { cause: load.error ?? "the load failed" };
    return faultCallout(fault, h("p.next", {}, nextStep(load)));
  }
  if (load.progress) return callout(load.word, "Under way", progressOf(load.progress));
  const explanation = EXPLANATIONS[load.word];
  return (
    explanation && callout(load.word, ...explanation, load.error && aside(clamped(load.error)))
  );
}

/** @param {LoadDetail} load */
function cancelButton({ id, label }) {
  return actionButton({
    label: "Cancel load",
    route: "load/cancel",
    query: { id },
    done: `${label} is told to stop.`,
    question: {
      title: `Cancel ${label}?`,
      text: "Its work so far is rolled back. To load its rows, it must be run again.",
      verb: "Cancel load",
    },
  });
}

/** @param {LoadDetail} load */
function summary(load) {
  const figures = facts(
    [
      ["Loaded", count(load.loaded_rows)],
      ["Rejected", notable(load.filtered_rows)],
      ["Left out by WHERE", count(load.unselected_rows)],
      ["Values altered", notable(load.altered_values)],
      ["Read", size(load.bytes)],
      ["Took", duration(secondsTaken(load))],
    ],
    "figures",
  );
  const details = facts([
    ["Into", destination(load)],
    ["Job", originLink(load)],
    ["Kind", load.kind],
    ["User", load.user],
    ["Created", time(load.created_at, "")],
    ["Ended", time(load.ended_at, "")],
    ["Comment", clamped(load.comment)],
  ]);
  return h("div.card", {}, figures, details);
}

/** @param {LoadDetail} load */
function filesSection({ file_list: list, files }) {
  /** @param {LoadFile} file */
  const name = (file) => [
    h("code", {}, file.file),
    file.has_failed && [" ", badge({ word: "failed" })],
  ];
  const failedFirst = [...list].sort((a, b) => Number(b.has_failed) - Number(a.has_failed));
  return section("Files", [
    table(failedFirst, byPlace, [
      ["File", "main", name],
      ["Size", "number", (file) => size(file.bytes)],
      ["Read", "number", (file) => count(file.read_rows)],
      ["Loaded", "number", (file) => count(file.loaded_rows)],
      ["Rejected", "number", (file) => notable(file.filtered_rows)],
    ]),
    (files ?? 0) > list.length &&
      empty(`These are ${count(list.length)} of ${plural(files, "file")}.`),
  ]);
}

/** @param {Alteration[]} altered */
function alteredSection(altered) {
  const rows = table(altered, byPlace, [
    ["Values", "number", (each) => count(each.count)],
    [
      "Why",
      "main",
      (each) => [clamped(each.reason), aside(`Column ${each.column}, first at `, placeOf(each))],
    ],
    ["First value", "main", (each) => h("div.record", {}, clamped(each.value))],
  ]);
  return section("Altered values", rows);
}

/**
 * @param {string} label
 * @param {Load[]} choices
 */
function choicePage(label, choices) {
  const summary = "Several databases have a load with this label.";
  return {
    title: label,
    body: [[heading({ title: label, summary }), section("Choose one", loadTable(choices))]],
  };
}

/** @type {import("./main.js").Page} */
export async function loadPage({ id, label }) {
  /** @type {LoadDetail} */
  let load;
  try {
    load = await get("load", id ? { id } : { label });
  } catch (error) {
    if (error instanceof ApiError && error.body?.choices)
      return choicePage(label, error.body.choices);
    throw error;
  }
  // A label may come to mean a later attempt, and the page must stay with this one.
  if (!id) history.replaceState(null, "", address("load", { id: load.id }));
  const warnings = load.warnings.map((warning) => h("div", {}, clamped(warning)));
  const body = [
    heading({
      parent: link("history", "History"),
      title: load.label,
      state: badge(load),
      actions: load.can.cancel && cancelButton(load),
    }),
    verdict(load),
    warnings.length > 0 && callout("warning", plural(warnings.length, "warning"), warnings),
    summary(load),
    await rejectsSection(load),
    load.file_list.length > 0 && filesSection(load),
    load.altered.length > 0 && alteredSection(load.altered),
    load.attempts.length > 0 && section("Other attempts", loadTable(load.attempts)),
    load.statement && section("Statement", code(load.statement)),
  ];
  return { title: load.label, body };
}
