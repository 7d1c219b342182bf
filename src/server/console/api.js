// Calls the routes of doc/http-api.md.

/** @import {Fault, Query} from "./shapes" */
import { address } from "./addresses.js";

const READ_TIMEOUT_MS = 20000;

/** An answer that is no success. Its status is 0 if none came from lade. */
export class ApiError extends Error {
  /**
   * @param {number} status
   * @param {Fault} fault
   * @param {any} [body]
   */
  constructor(status, fault, body) {
    super(fault.cause);
    this.status = status;
    this.fault = fault;
    this.body = body;
  }
}

/**
 * @param {unknown} error
 * @returns {Fault}
 */
export function faultOf(error) {
  return error instanceof ApiError ? error.fault : { cause: String(error) };
}

/** @returns {never} */
function throwLost() {
  throw new ApiError(0, {
    cause: "the server does not answer",
    hint: "What you asked for may still have been done. Look before you try again.",
  });
}

/**
 * @param {string} route
 * @param {Query} query
 * @param {RequestInit} options
 */
async function call(route, query, options) {
  const headers = { "X-Lade-Request": "1", ...options.headers };
  // A page whose address holds a password may not fetch a relative one, and `origin` has none.
  const url = new URL(address(`api/v1/${route}`, query), location.origin + location.pathname);
  const response = await fetch(url, { ...options, headers, cache: "no-store" }).catch(throwLost);
  if (response.ok) return response;
  const body = await response.json().catch(() => null);
  // A proxy answers so for a server that is down.
  if (!body?.error && response.status >= 502) throwLost();
  const fault = body?.error ?? { cause: `the server answered with status ${response.status}` };
  throw new ApiError(response.status, fault, body);
}

/**
 * @param {string} route
 * @param {Query} [query]
 * @returns {Promise<any>}
 */
export async function get(route, query = {}) {
  const response = await call(route, query, { signal: AbortSignal.timeout(READ_TIMEOUT_MS) });
  return response.json().catch(throwLost);
}

/**
 * @param {string} route
 * @param {Query} query
 */
export async function getFile(route, query) {
  const response = await call(route, query, {});
  return response.blob().catch(throwLost);
}

/**
 * @param {string} route
 * @param {Query} [query]
 * @param {Blob} [body]
 * @returns {Promise<any>}
 */
export async function post(route, query = {}, body = undefined) {
  const response = await call(route, query, { method: "POST", body });
  return JSON.parse((await response.text().catch(throwLost)) || "{}");
}
