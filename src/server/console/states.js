// Shows a state by a shape, a colour and a word, so that none of them has to be seen alone.

import { h } from "./dom.js";

const SHAPES = {
  check: "M5 8.2l2 2 4-4.4",
  cross: "M5.7 5.7l4.6 4.6m0-4.6l-4.6 4.6",
  pause: "M6.4 5.6v4.8m3.2-4.8v4.8",
  play: "M6.6 5.5v5l4-2.5z",
  clock: "M8 4.8V8l2 1.4",
  alert: "M8 4.7v3.8m0 2.6v.1",
  slash: "M5.5 10.5l5-5",
  dash: "M5.5 8h5",
};

/** @type {Record<string, [tone: string, shape: keyof typeof SHAPES]>} */
const LOOKS = {
  finished: ["good", "check"],
  succeeded: ["good", "check"],
  replayed: ["good", "check"],
  failed: ["bad", "cross"],
  paused: ["warn", "pause"],
  late: ["warn", "clock"],
  blocked: ["warn", "clock"],
  retrying: ["warn", "clock"],
  warning: ["warn", "alert"],
  running: ["busy", "play"],
  starting: ["busy", "clock"],
  prepared: ["busy", "pause"],
  queued: ["quiet", "clock"],
  cancelled: ["quiet", "slash"],
  undone: ["quiet", "slash"],
  stopped: ["quiet", "slash"],
};

/** @param {string} word */
const lookOf = (word) => LOOKS[word] ?? ["quiet", "dash"];

/**
 * The class that gives a word its colour.
 * @param {string} word
 */
export const toneOf = (word) => lookOf(word)[0];

/**
 * @param {string} word
 * @param {import("./dom.js").Attributes} [place] Inside a drawing.
 */
export function icon(word, place = {}) {
  const [tone, shape] = lookOf(word);
  const box = { viewBox: "0 0 16 16", width: 16, height: 16, "aria-hidden": "true", ...place };
  const disc = h("circle", { cx: 8, cy: 8, r: 8 });
  return h("svg.icon", { class: tone, ...box }, disc, h("path", { d: SHAPES[shape] }));
}

/**
 * The plain word, and beside it the name that SHOW gives, if that is another.
 * @param {{word: string, state?: string}} thing
 */
export function badge({ word, state }) {
  return h(
    "span.state",
    { class: toneOf(word) },
    icon(word),
    h("span.word", {}, word),
    state && state !== word.toUpperCase() && [" ", h("span.doris", {}, `SQL: ${state}`)],
  );
}
