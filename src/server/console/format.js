// Numbers, sizes and times as text. Times go by the server's zone and clock, not the browser's.

/** @import {Session} from "./shapes" */

export const UNKNOWN = "–";

const whole = new Intl.NumberFormat("en");
const short = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

/** @param {string} timeZone */
function clockOf(timeZone) {
  // Swedish writes dates as ISO 8601 does.
  return new Intl.DateTimeFormat("sv-SE", { timeZone, dateStyle: "short", timeStyle: "medium" });
}

let clock = clockOf("UTC");
let zone = "UTC";
let serverAheadMs = 0;

/** @param {Session} session */
export function useServerClock(session) {
  serverAheadMs = Date.parse(session.now) - Date.now();
  try {
    clock = clockOf(session.zone);
    zone = session.zone;
  } catch {
    // The browser does not know that zone. Times stay in UTC, and the footer says so.
  }
}

export const zoneName = () => zone;
export const now = () => Date.now() + serverAheadMs;

/** @param {number | null} value */
export const count = (value) => (value === null ? UNKNOWN : whole.format(value));

/** @param {number} value */
export const compact = (value) => short.format(value);

/**
 * @param {number | null} value
 * @param {string} noun
 */
export const plural = (value, noun) => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;

/** @param {number | null} bytes */
export function size(bytes) {
  if (bytes === null) return UNKNOWN;
  const units = ["B", "KiB", "MiB", "GiB", "TiB"];
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), units.length - 1);
  return `${(bytes / 1024 ** power).toFixed(power ? 1 : 0)} ${units[power]}`;
}

/** @param {number | null} seconds */
export function duration(seconds) {
  if (seconds === null) return UNKNOWN;
  if (seconds < 1) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 10) return `${Number(seconds.toFixed(1))} s`;
  if (seconds < 120) return `${Math.floor(seconds)} s`;
  if (seconds < 7200) return `${Math.floor(seconds / 60)} min`;
  if (seconds < 172800) return `${Math.floor(seconds / 3600)} h`;
  return plural(Math.floor(seconds / 86400), "day");
}

/**
 * The seconds that it took, or has taken so far.
 * @param {{started_at: string | null, ended_at: string | null}} work
 */
export function secondsTaken({ started_at, ended_at }) {
  if (!started_at) return null;
  return Math.max((ended_at ? Date.parse(ended_at) : now()) - Date.parse(started_at), 0) / 1000;
}

/** @param {string | number} instant */
export const wallTime = (instant) => clock.format(new Date(instant));

/**
 * It changes at most once a minute for the past, which keeps a page still.
 * @param {string} instant
 */
export function relativeTime(instant) {
  const seconds = Math.round((now() - Date.parse(instant)) / 1000);
  if (seconds < -1) return `in ${duration(-seconds)}`;
  if (seconds < 60) return "just now";
  return seconds < 120 ? "1 min ago" : `${duration(seconds)} ago`;
}

/**
 * @param {string} text
 * @param {number} length In characters.
 */
export function shorten(text, length) {
  const start = [...text.slice(0, 2 * length + 1)];
  return start.length > length ? `${start.slice(0, length - 1).join("")}…` : text;
}

/** @param {string} text */
export const capitalized = (text) => text.charAt(0).toUpperCase() + text.slice(1);
