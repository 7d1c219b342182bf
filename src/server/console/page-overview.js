// The overview: what needs attention, what runs, and how much was loaded.

/** @import {Overview, Problem} from "./shapes" */
import { jobAddress, loadAddress, streamAddress } from "./addresses.js";
import { get } from "./api.js";
import { h } from "./dom.js";
import { capitalized, count, plural } from "./format.js";
import { loadTable } from "./loads.js";
import {
  aside,
  callout,
  clamped,
  empty,
  errorLine,
  folded,
  heading,
  link,
  section,
  time,
} from "./parts.js";
import { icon } from "./states.js";
import { volumeSection } from "./volume.js";

/** @type {Record<string, string>} */
const WORDS = {
  failed_job: "failed",
  failed_load: "failed",
  failed_stream: "failed",
  blocked_job: "blocked",
  paused_stream: "paused",
  paused_job: "paused",
  late_job: "late",
  silent_feed: "late",
};
const OPEN_REJECTS = 3;
const LIMITED =
  "Your rights limit this view to your own loads and jobs, and those of databases that you may read whole.";

/** @param {Problem} problem */
function addressOf({ kind, stream, job, load_id }) {
  if (stream) return streamAddress(stream);
  const isOfLoad = kind === "failed_load" || kind === "rejects";
  if (load_id && (isOfLoad || !job)) return loadAddress(load_id);
  return job ? jobAddress(job) : "history";
}

/** @param {Problem[]} problems */
function problemList(problems) {
  const items = problems.map((problem) => {
    const href = addressOf(problem);
    const text = h(
      "div",
      {},
      h("span.name", {}, link(href, capitalized(problem.title))),
      errorLine(problem.cause && capitalized(problem.cause)),
      (problem.count ?? 0) > 1 &&
        WORDS[problem.kind] === "failed" &&
        aside(`It has failed ${count(problem.count)} times.`),
      problem.hint && aside(clamped(problem.hint)),
    );
    const mark = icon(WORDS[problem.kind] ?? "warning");
    return h("li", { key: `${problem.kind} ${href}` }, mark, text, time(problem.at, ""));
  });
  return h("ul.problems", {}, items);
}

/** @param {Problem[]} rejects */
function rejectsSection(rejects) {
  const rest = rejects.slice(OPEN_REJECTS);
  return section("Rejected rows", [
    problemList(rejects.slice(0, OPEN_REJECTS)),
    rest.length > 0 && folded(plural(rest.length, "more table"), problemList(rest)),
  ]);
}

/** @type {import("./main.js").Page} */
export async function overviewPage() {
  /** @type {[Overview, import("./dom.js").View]} */
  const [overview, volume] = await Promise.all([get("overview"), volumeSection({})]);
  const { problem_count: total, running, queued, recent, is_limited } = overview;
  const problems = overview.problems.filter(({ kind }) => kind !== "rejects");
  const rejects = overview.problems.filter(({ kind }) => kind === "rejects");
  const calm = is_limited ? "No problem that you may see" : "All is well";
  const idle = is_limited ? "No load that you may see is running." : "No load is running.";
  const verdict = total
    ? `${plural(total, "problem")} ${total === 1 ? "needs" : "need"} attention`
    : calm;
  const unlisted = total - problems.length;
  const underWay = [...running, ...queued];
  const body = [
    heading({
      title: "Overview",
      summary: underWay.length
        ? `${plural(running.length, "load")} running, ${count(queued.length)} queued`
        : idle,
    }),
    total
      ? section(verdict, [
          problemList(problems),
          unlisted > 0 &&
            empty(
              `And ${overview.problem_count_is_exact ? "" : "at least "}${count(unlisted)} more. `,
              link("history?state=failed", "See the failed loads"),
            ),
        ])
      : callout(
          "succeeded",
          verdict,
          is_limited ? LIMITED : "No failure is open, and no job is paused, late or silent.",
        ),
    is_limited && total > 0 && empty(LIMITED),
    rejects.length > 0 && rejectsSection(rejects),
    underWay.length > 0 && section("Under way", loadTable(underWay)),
    volume,
    section(
      "Latest loads",
      recent.length
        ? loadTable(recent)
        : empty(
            is_limited
              ? "There is no load that you may see."
              : "No loads yet. They appear here as they run, whether by SQL, a push or a job.",
          ),
      link("history", "All history"),
    ),
  ];
  return { title: total ? `(${total}) Overview` : "Overview", body };
}
