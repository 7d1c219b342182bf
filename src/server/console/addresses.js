// The addresses of pages. All are relative, so that a proxy may add a prefix.

/** @import {Query, StreamName, TableName} from "./shapes" */

/**
 * Leaves out what is empty.
 * @param {string} path
 * @param {Query} query
 */
export function address(path, query) {
  const pairs = Object.entries(query)
    .filter(([, value]) => value || value === 0)
    .map(([name, value]) => `${name}=${encodeURIComponent(String(value))}`);
  return pairs.length ? `${path}?${pairs.join("&")}` : path;
}

/** The query of the page that is open. */
export function currentQuery() {
  return Object.fromEntries(new URLSearchParams(location.search));
}

/** @param {number} id */
export const loadAddress = (id) => address("load", { id });

/**
 * @param {string} name
 * @param {number} [run]
 */
export const jobAddress = (name, run) => address("job", { name, run });

/** @param {TableName} table */
export const tableAddress = ({ database, name }) => address("table", { database, name });

/** @param {StreamName} stream */
export const streamAddress = ({ kind, database, name }) =>
  address("stream", { kind, database, name });
