// A load's rejected rows: their causes, their download, and the upload that replays them.

/** @import {Fault, LoadDetail, RejectPart, Rejects} from "./shapes" */
import { confirmed, perform } from "./actions.js";
import { ApiError, get, getFile, post } from "./api.js";
import { h } from "./dom.js";
import { capitalized, count, plural } from "./format.js";
import { loadLink, loadTable } from "./loads.js";
import { aside, byPlace, clamped, empty, folded, section, table } from "./parts.js";
import { badge } from "./states.js";

/** @type {{key: string, answer: Promise<Rejects | Fault>} | null} */
let cached = null;

/**
 * The server reads all of a load's rejects to count them, so this asks once for each of its states.
 * @param {LoadDetail} load
 */
function fetchOnce({ id, word }) {
  const key = `${id} ${word}`;
  if (cached?.key === key) return cached.answer;
  const answer = get("rejects", { id }).catch((error) => {
    if (error instanceof ApiError && error.status > 401) return error.fault;
    cached = null;
    throw error;
  });
  cached = { key, answer };
  return answer;
}

/** @param {{file: string | null, line: number | null}} row */
export const placeOf = ({ file, line }) => [file, line].filter(Boolean).join(":");

/**
 * @param {number} id
 * @param {RejectPart} part
 */
async function download(id, { clause, source, file_name }) {
  const href = URL.createObjectURL(await getFile("rejects/file", { id, clause, source }));
  Object.assign(document.createElement("a"), { href, download: file_name }).click();
  URL.revokeObjectURL(href);
  return { message: `${file_name} is downloaded.` };
}

/**
 * Asks again if the file has another number of rows than were rejected.
 * @param {import("./shapes").Query} query
 * @param {File} file
 */
async function upload(query, file) {
  try {
    return await post("rejects/replay", query, file);
  } catch (error) {
    if (!(error instanceof ApiError && error.fault.hint?.includes("confirm=1"))) throw error;
    const text = `${capitalized(error.fault.cause)}. Rows that were not rejected would be doubled, and missing ones cannot be replayed later. Check that the file has kept its header.`;
    if (
      !(await confirmed({ title: "Replay another number of rows?", text, verb: "Replay anyway" }))
    )
      throw error;
    return post("rejects/replay", { ...query, confirm: 1 }, file);
  }
}

/**
 * @param {number} id
 * @param {RejectPart} part
 * @param {File} file
 * @returns {Promise<import("./actions.js").Outcome>}
 */
async function replay(id, { clause, source }, file) {
  try {
    const { load, warnings } = await upload({ id, clause, source }, file);
    if (load.word !== "finished") {
      return {
        word: "failed",
        message: [loadLink(load), " failed: ", clamped(load.error)],
        warnings,
      };
    }
    const counts = ` loaded ${plural(load.loaded_rows, "row")} and rejected ${count(load.filtered_rows)}.`;
    return {
      word: load.filtered_rows ? "warning" : undefined,
      message: [loadLink(load), counts],
      warnings,
    };
  } finally {
    cached = null;
  }
}

/**
 * @param {LoadDetail} load
 * @param {RejectPart} part
 */
function replayForm({ id }, part) {
  /** @param {SubmitEvent & {target: HTMLFormElement, submitter: HTMLElement}} event */
  function onsubmit(event) {
    event.preventDefault();
    const file = /** @type {File} */ (new FormData(event.target).get("file"));
    perform(event.submitter, () => replay(id, part, file), {
      title: `Replay ${file.name}?`,
      text: "Its rows go through the same statement into the table. These rejects can be replayed only once.",
      verb: "Replay",
    });
  }
  const input = h("input", {
    type: "file",
    name: "file",
    required: true,
    "aria-label": `Corrected ${part.file_name}`,
  });
  return h("form.actions", { onsubmit }, input, h("button.primary", {}, "Replay"));
}

/**
 * @param {LoadDetail} load
 * @param {Rejects} rejects
 */
function remedy(load, { parts, has_more_parts, replay_refusal: refusal }) {
  const canReplay = load.can.replay && !refusal;
  let advice = "Download the rows, correct them in an editor, and upload the file to replay it.";
  const isDone = parts.length > 0 && !has_more_parts && parts.every((part) => part.is_replayed);
  if (isDone)
    advice = "These rows have been replayed. Any that the replay rejected are on its own page.";
  else if (refusal) advice = `They cannot be replayed: ${refusal}`;
  else if (!canReplay) advice = "Someone who may load this table can replay the corrected rows.";
  const rows = parts.map((part) => {
    /** @param {{currentTarget: HTMLElement}} event */
    const onclick = (event) => perform(event.currentTarget, () => download(load.id, part));
    return h(
      "div.part",
      { key: `${part.clause} ${part.source}` },
      h(
        "div",
        {},
        h("button", { onclick }, `Download ${plural(part.rows, "row")}`),
        aside(part.source ?? part.file_name),
      ),
      part.is_replayed ? badge({ word: "replayed" }) : canReplay && replayForm(load, part),
    );
  });
  return h(
    "div.remedy",
    {},
    h("h3", {}, "Next step"),
    h("p", {}, advice),
    rows,
    has_more_parts &&
      h(
        "p.next",
        {},
        "More sources have rejects. ",
        h("code", {}, "lade rejects --source"),
        " writes those of any.",
      ),
  );
}

/** @param {{record: string | null}} row */
const record = (row) => h("div.record", {}, clamped(row.record));

/** @param {Rejects} rejects */
function causeTable({ causes }) {
  return table(causes, byPlace, [
    ["Rows", "number", (cause) => h("strong", {}, count(cause.rows))],
    [
      "Cause",
      "main",
      (cause) => [clamped(cause.reason), cause.place && aside(`First at ${cause.place}`)],
    ],
    ["First record", "main", record],
  ]);
}

/** @param {Rejects} rejects */
function rowTable({ rows }) {
  return table(rows, byPlace, [
    ["Reason", "main", (row) => [clamped(row.reason), aside(placeOf(row))]],
    ["Record", "main", record],
  ]);
}

/** @param {LoadDetail} load */
export async function rejectsSection(load) {
  if (!load.filtered_rows || load.word === "running") return null;
  const title = plural(load.filtered_rows, "rejected row");
  if (!load.can.read_rejects)
    return section(title, empty("Seeing them needs SELECT_PRIV on the table."));
  const rejects = await fetchOnce(load);
  if ("cause" in rejects)
    return section(title, empty(`${capitalized(rejects.cause)}. `, rejects.hint));
  if (!rejects.kept) return section(title, empty("None of them are kept."));
  const isPartial = rejects.kept < rejects.filtered_rows;
  return [
    section(title, [
      causeTable(rejects),
      isPartial && empty(`Only ${count(rejects.kept)} are kept, as "max_reject_bytes" allows.`),
      folded(
        rejects.rows.length < rejects.kept
          ? `The first ${count(rejects.rows.length)} rows`
          : "Each row",
        rowTable(rejects),
      ),
      remedy(load, rejects),
    ]),
    rejects.replays.length > 0 && section("Replays", loadTable(rejects.replays)),
  ];
}
