// All jobs, those in trouble first.

/** @import {Job, Stream} from "./shapes" */
import { streamAddress } from "./addresses.js";
import { get } from "./api.js";
import { h } from "./dom.js";
import { count } from "./format.js";
import { kindOf, lagOf } from "./page-stream.js";
import { aside, empty, errorLine, heading, jobLink, link, section, table, time } from "./parts.js";
import { runStrip } from "./runs.js";
import { badge, toneOf } from "./states.js";

/**
 * @template {{word: string}} Item
 * @param {Item[]} items
 */
function troubleFirst(items) {
  /** @param {Item} item */
  const rank = ({ word }) => ["warn", "bad"].indexOf(toneOf(word));
  return [...items].sort((a, b) => rank(b) - rank(a));
}

/** @param {Job} job */
export function nextRunOf({ next_run_at, awaits, word }) {
  if (word === "paused") return "when resumed";
  return time(next_run_at, awaits.length ? `after ${awaits.join(", ")}` : "none");
}

/** @param {Job[]} jobs */
function jobTable(jobs) {
  /** @param {Job} job */
  const describe = (job) => [
    h("span.name", {}, jobLink(job.name)),
    aside(job.schedule),
    job.last_run?.word === "failed" && errorLine(job.last_run.error),
  ];
  return table(troubleFirst(jobs), (job) => ({ key: job.name }), [
    ["State", "state", badge],
    ["Job", "main", describe],
    ["Last runs", "text", (job) => runStrip(job.recent)],
    ["Last success", "text", (job) => time(job.last_success_at, "never")],
    ["Next run", "text", nextRunOf],
  ]);
}

/** @param {Stream[]} streams */
function streamTable(streams) {
  /** @param {Stream} stream */
  const describe = (stream) => [
    h("span.name", {}, link(streamAddress(stream), stream.name)),
    aside(kindOf(stream), stream.source && ` · ${stream.source}`),
    errorLine(stream.reason),
  ];
  return table(troubleFirst(streams), (stream) => ({ key: streamAddress(stream) }), [
    ["State", "state", badge],
    ["Job", "main", describe],
    ["Lag", "number", lagOf],
    ["Rows", "number", (stream) => count(stream.loaded_rows)],
    ["Last success", "text", (stream) => time(stream.last_success_at, "never")],
  ]);
}

/** @type {import("./main.js").Page} */
export async function jobsPage() {
  /** @type {{jobs: Job[], streams: Stream[]}} */
  const { jobs, streams } = await get("jobs");
  const noJobs = empty(
    "No scheduled jobs. ",
    h("code", {}, "CREATE JOB … ON SCHEDULE"),
    " makes one.",
  );
  const noStreams = empty(
    "Nothing streams. ",
    h("code", {}, "CREATE JOB … ON STREAMING"),
    " follows a database or a folder, and ",
    h("code", {}, "CREATE ROUTINE LOAD"),
    " a Kafka topic.",
  );
  const body = [
    heading({ title: "Jobs" }),
    section("Scheduled", jobs.length ? jobTable(jobs) : noJobs),
    section("Streaming", streams.length ? streamTable(streams) : noStreams),
  ];
  return { title: "Jobs", body };
}
