// Loads as the rows of a list, and the progress of one that runs.

/** @import {Load, Progress} from "./shapes" */
import { jobAddress, loadAddress, streamAddress } from "./addresses.js";
import { h } from "./dom.js";
import { count, duration, plural, secondsTaken, size } from "./format.js";
import { aside, commaList, errorLine, link, notable, table, tableLink, time } from "./parts.js";
import { badge } from "./states.js";

const STALLED_SECONDS = 10;

/** @param {Load} load */
export const loadLink = (load) => link(loadAddress(load.id), load.label);

/** @param {Load} load */
export function destination({ database, table: name }) {
  return name ? tableLink({ database, name }) : database;
}

/**
 * The job's page leads on to that of a streaming job, whose loads look the same.
 * @param {Load & {run?: number | null}} load
 */
export function originLink({ kind, database, job: name, run }) {
  if (!name) return null;
  return link(
    kind === "ROUTINE"
      ? streamAddress({ kind: "kafka", database, name })
      : jobAddress(name, run ?? undefined),
    name,
  );
}

/** @param {Progress} progress */
export function progressOf({
  phase,
  file,
  read_rows,
  bytes,
  total_bytes,
  idle_seconds,
  waits_for,
}) {
  const words = [
    phase,
    read_rows !== null && `${plural(read_rows, "row")} read`,
    bytes && (total_bytes ? `${size(bytes)} of ${size(total_bytes)}` : size(bytes)),
    file,
    waits_for && `waits for ${waits_for}`,
    (idle_seconds ?? 0) >= STALLED_SECONDS && `no progress for ${duration(idle_seconds)}`,
  ];
  // Without a value, the bar shows only that work goes on.
  const share = total_bytes ? { value: bytes ?? 0, max: total_bytes } : {};
  const bar = h("progress", { "aria-label": "Bytes read", ...share });
  return h("div.progress", {}, bar, aside(commaList(words.filter(Boolean))));
}

/** @param {Load} load */
function describe(load) {
  return [
    h("span.name", {}, loadLink(load)),
    aside(destination(load), load.job && [" · job ", originLink(load)]),
    load.word !== "undone" && errorLine(load.error),
    load.progress && progressOf(load.progress),
  ];
}

/** @param {Load[]} loads */
export function loadTable(loads) {
  return table(loads, (load) => ({ key: load.id }), [
    ["State", "state", badge],
    ["Load", "main", describe],
    ["Loaded", "number", (load) => count(load.loaded_rows)],
    ["Rejected", "number", (load) => notable(load.filtered_rows)],
    ["Took", "number", (load) => duration(secondsTaken(load))],
    ["When", "text", (load) => time(load.ended_at ?? load.started_at ?? load.created_at)],
  ]);
}
