// One streaming job or Routine Load: its lag, its position, and why it paused.

/** @import {Stream, StreamDetail, StreamName} from "./shapes" */
import { pauseOrResume } from "./actions.js";
import { get } from "./api.js";
import { h } from "./dom.js";
import { capitalized, count, duration, plural, relativeTime, size, UNKNOWN } from "./format.js";
import { loadTable } from "./loads.js";
import {
  callout,
  clamped,
  code,
  commaList,
  empty,
  facts,
  heading,
  link,
  notable,
  section,
  table,
  tableLink,
  time,
} from "./parts.js";
import { badge } from "./states.js";

/** @type {Record<string, string>} */
const TROUBLES = {
  paused: "Paused",
  retrying: "Paused by a fault that may pass",
  stopped: "Stopped for good",
  failed: "Cancelled for good",
};

/** @param {StreamName} stream */
export const kindOf = ({ kind }) => (kind === "kafka" ? "Routine Load" : "Streaming job");

/** @param {Stream} stream */
export function lagOf({ lag_messages, lag_seconds, lag_bytes }) {
  if (lag_messages !== null) return plural(lag_messages, "message");
  if (lag_seconds !== null) return lag_seconds ? duration(lag_seconds) : "0 s";
  return lag_bytes === null ? UNKNOWN : size(lag_bytes);
}

/** @param {Stream} stream */
function verdict({ word, reason, resumes_at }) {
  if (!TROUBLES[word]) return null;
  let next = "It loads nothing until it is resumed, and then goes on from its position.";
  if (word === "stopped" || word === "failed") next = "It cannot be resumed.";
  else if (resumes_at) next = `It tries again by itself ${relativeTime(resumes_at)}.`;
  else if (word === "retrying") next = "It tries again by itself.";
  return callout(
    word,
    TROUBLES[word],
    h("div", {}, clamped(reason && capitalized(reason))),
    h("p.next", {}, next),
  );
}

/** @param {Stream} stream */
function summary(stream) {
  const figures = facts(
    [
      ["Lag", lagOf(stream)],
      [
        "Left to read",
        stream.lag_seconds !== null && stream.lag_bytes !== null && size(stream.lag_bytes),
      ],
      [
        "Log held at the source",
        stream.retained_log_bytes !== null && size(stream.retained_log_bytes),
      ],
      [stream.kind === "kafka" ? "Loaded" : "Rows read", count(stream.loaded_rows)],
      ["Rejected", notable(stream.filtered_rows)],
    ],
    "figures",
  );
  /** @param {string | null} text */
  const position = (text) => text && h("div.record", {}, clamped(text));
  const details = facts([
    ["From", stream.source],
    ["Into", commaList(stream.tables.map(tableLink)) ?? stream.database],
    ["Doing", clamped(stream.activity)],
    ["Position", !stream.partitions.length && position(stream.position)],
    ["End of the source", !stream.partitions.length && position(stream.end_position)],
    ["Last success", time(stream.last_success_at, "never")],
    ["Owner", stream.owner],
  ]);
  return h("div.card", {}, figures, details);
}

/** @param {Stream} stream */
function partitionTable({ partitions }) {
  return table(partitions, (each) => ({ key: each.partition }), [
    ["Partition", "main", (each) => `Partition ${each.partition}`],
    ["Offset", "number", (each) => count(each.offset)],
    ["End", "number", (each) => count(each.end)],
    ["Lag", "number", (each) => notable(each.lag)],
  ]);
}

/** @type {import("./main.js").Page} */
export async function streamPage({ kind, database, name }) {
  /** @type {StreamDetail} */
  const stream = await get("stream", { kind, database, name });
  const body = [
    heading({
      parent: link("jobs", "Jobs"),
      title: stream.name,
      state: badge(stream),
      summary: kindOf(stream),
      actions: pauseOrResume("stream", stream, { kind, database, name }),
    }),
    verdict(stream),
    summary(stream),
    stream.partitions.length > 0 && section("Position", partitionTable(stream)),
    section(
      "Latest loads",
      stream.loads.length ? loadTable(stream.loads) : empty("The history has no load of it."),
    ),
    stream.definition && section("Definition", code(stream.definition)),
  ];
  return { title: stream.name, body };
}
