// One scheduled job: its state, a chosen run with its steps, and its other runs.

/** @import {JobDetail, Run, RunDetail, Stream} from "./shapes" */
import { actionButton, pauseOrResume } from "./actions.js";
import { address, streamAddress } from "./addresses.js";
import { ApiError, get } from "./api.js";
import { h } from "./dom.js";
import { duration, plural, relativeTime } from "./format.js";
import { dependencyGraph } from "./graph.js";
import { nextRunOf } from "./page-jobs.js";
import {
  callout,
  clamped,
  code,
  commaList,
  empty,
  facts,
  folded,
  heading,
  link,
  section,
  tableLink,
  time,
} from "./parts.js";
import { runChart, runName, runTable } from "./runs.js";
import { badge } from "./states.js";
import { stepChain } from "./steps.js";

const OPEN_RUNS = 10;

/** @param {JobDetail} job */
function runButton({ name, followers, runs: [last] }) {
  const isHalfDone = ["failed", "cancelled"].includes(last?.word) && (last.step ?? 0) > 1;
  const repeats = isHalfDone
    ? ` The last run stopped at step ${last.step}. This repeats the steps that it committed, which can double their rows.`
    : "";
  const others = followers.length ? ` Then ${followers.join(" and ")} may follow.` : "";
  return actionButton({
    label: "Run now",
    route: "job/run",
    query: { name },
    done: `A run of ${name} is queued.`,
    question: {
      title: `Run ${name} now?`,
      text: `This is a new run of all its steps, and what they commit stays.${repeats}${others}`,
      verb: "Run now",
    },
  });
}

/**
 * @param {Pick<JobDetail, "name" | "runs" | "definition">} job
 * @param {Run} run
 */
function retryButton({ name, runs, definition }, run) {
  const isPassed =
    !definition?.includes("${date") &&
    runs.some(
      ({ id, word, due_at }) => id > run.id && word === "succeeded" && due_at !== run.due_at,
    );
  const risk = isPassed
    ? "A later run has succeeded, and may have loaded the same input, so going on can double rows. "
    : "";
  const label =
    (run.steps ?? 1) > 1 && run.step ? `Go on from step ${run.step}` : "Try this run again";
  return actionButton({
    label,
    route: "job/run",
    query: { name, run: run.id, confirm: isPassed ? 1 : null },
    done: `${runName(run)} is queued again.`,
    question: {
      title: `${label}?`,
      text: `${risk}It runs for the same due time. Steps that have committed are not repeated.`,
      verb: "Go on",
    },
    isPrimary: true,
  });
}

/** @param {Run} run */
function cancelButton(run) {
  return actionButton({
    label: "Cancel run",
    route: "run/cancel",
    query: { id: run.id },
    done: `${runName(run)} is told to stop.`,
    question: {
      title: "Cancel this run?",
      text: "The step under way is rolled back. Steps that have committed stay.",
      verb: "Cancel run",
    },
  });
}

/** @param {JobDetail} job */
function verdict({ name, word, late_seconds, failures_in_a_row: failures, runs, definition }) {
  if (word === "paused")
    return callout(word, "This job is paused", "Its schedule starts no run until it is resumed.");
  if (word === "late") {
    const text = "A run is due, and has not started. The overview says what holds it up.";
    return callout(word, `This job is ${duration(late_seconds)} late`, text);
  }
  const failed = runs.find((run) => run.word === "failed");
  if (word !== "failed" || !failed) return null;
  const title = failures > 1 ? `The last ${plural(failures, "run")} failed` : "The last run failed";
  const next =
    failed.can.retry && h("div.actions.next", {}, retryButton({ name, runs, definition }, failed));
  return callout(word, title, h("div", {}, clamped(failed.error)), next);
}

/**
 * @param {JobDetail} job
 * @param {RunDetail} run
 */
function runSection(job, run) {
  // The verdict at the top has the error and the button of the last failure.
  const isInVerdict =
    job.word === "failed" && job.runs.find(({ word }) => word === "failed")?.id === run.id;
  const tools = h(
    "div.actions",
    { key: run.id },
    badge(run),
    run.can.retry && !isInVerdict && retryButton(job, run),
    run.can.cancel && cancelButton(run),
  );
  const nextTry = run.next_try_at && `It is tried again ${relativeTime(run.next_try_at)}.`;
  const error = run.error && !isInVerdict && callout(run.word, clamped(run.error), nextTry);
  return section(runName(run), [error, stepChain(job.steps, run)], tools);
}

/**
 * @param {JobDetail} job
 * @param {number | undefined} chosen
 */
function runsSection({ name, runs }, chosen) {
  if (!runs.length) return section("Runs", empty("This job has not run yet."));
  const older = runs.slice(OPEN_RUNS);
  const body = [
    runChart(name, runs, chosen),
    runTable(name, runs.slice(0, OPEN_RUNS), chosen),
    older.length > 0 && folded(plural(older.length, "older run"), runTable(name, older, chosen)),
  ];
  return section("Runs", body, link(address("history", { job: name }), "Its loads"));
}

/**
 * @param {number} id
 * @returns {Promise<RunDetail | null>} Null if it is no longer kept.
 */
function fetchRun(id) {
  return get("run", { id }).catch((error) => {
    if (error instanceof ApiError && error.status === 404) return null;
    throw error;
  });
}

/**
 * If the name is a streaming job's, it goes to that page and gives null.
 * @param {string} name
 * @returns {Promise<JobDetail | null>}
 */
async function fetchJob(name) {
  try {
    return await get("job", { name });
  } catch (error) {
    if (!(error instanceof ApiError) || error.status !== 404) throw error;
    /** @type {{streams: Stream[]}} */
    const { streams } = await get("jobs");
    const stream = streams.find((each) => each.kind === "streaming" && each.name === name);
    if (!stream) throw error;
    location.replace(streamAddress(stream));
    return null;
  }
}

/** @type {import("./main.js").Page} */
export async function jobPage({ name, run: asked }) {
  const job = await fetchJob(name);
  if (!job) return { title: name, body: null };
  const chosen = asked ? job.runs.find(({ id }) => String(id) === asked) : job.runs[0];
  const run = chosen ? await fetchRun(chosen.id) : null;
  const about = facts([
    ["Schedule", job.schedule],
    ["Next run", nextRunOf(job)],
    ["Last success", time(job.last_success_at, "never")],
    ["Loads into", commaList(job.tables.map(tableLink))],
    ["Owner", job.owner],
  ]);
  const body = [
    heading({
      parent: link("jobs", "Jobs"),
      title: job.name,
      state: badge(job),
      summary: job.comment,
      actions: [pauseOrResume("job", job, { name }), job.can.run && runButton(job)],
    }),
    verdict(job),
    h("div.card", {}, about),
    asked && !run && callout("warning", "That run is no longer kept"),
    run ? runSection(job, run) : section("Steps", stepChain(job.steps, null)),
    job.graph.length > 1 && section("Dependencies", dependencyGraph(job.graph, job.name)),
    runsSection(job, run?.id),
    job.definition && section("Definition", code(job.definition)),
  ];
  return { title: job.name, body };
}
