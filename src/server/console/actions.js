// Does what a button asks: confirms it, calls the server, and says how it went.

/** @import {Child} from "./dom.js" */
/** @import {Query} from "./shapes" */
import { faultOf, post } from "./api.js";
import { byId, h, render } from "./dom.js";
import { refresh } from "./live.js";
import { callout, clamped, faultCallout } from "./parts.js";

/**
 * @typedef {{title: string, text: string, verb: string}} Question
 * @typedef {{message: Child, warnings?: string[], word?: string}} Outcome
 */

const NOTICE_MS = 8000;
let noticeTimer = 0;

/**
 * @param {Question} question
 * @returns {Promise<boolean>}
 */
export function confirmed({ title, text, verb }) {
  const dialog = /** @type {HTMLDialogElement} */ (byId("confirm"));
  const back = h("button", { value: "no", autofocus: true }, "Go back");
  const go = h("button.primary", { value: "yes" }, verb);
  render(
    dialog,
    h("h2", { id: "confirm-title" }, title),
    h("p", { id: "confirm-text" }, text),
    h(
      "div.actions",
      { onclick: ({ target }) => target.value && dialog.close(target.value) },
      back,
      go,
    ),
  );
  dialog.returnValue = "no";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => resolve(dialog.returnValue === "yes");
  });
}

function dismiss() {
  clearTimeout(noticeTimer);
  render(byId("notice"));
}

/** @param {Child} content */
function notify(content) {
  dismiss();
  render(byId("notice"), content, h("button", { onclick: dismiss }, "Dismiss"));
}

/** @param {Outcome} outcome */
function report({ message, warnings = [], word = warnings.length ? "warning" : "succeeded" }) {
  const lines = warnings.map((warning) => h("div", {}, "Warning: ", clamped(warning)));
  notify(callout(word, message, lines));
  // What needs reading stays until it is dismissed.
  if (word === "succeeded") noticeTimer = setTimeout(dismiss, NOTICE_MS);
}

/**
 * @param {HTMLElement} control It takes no second press meanwhile, but keeps the focus.
 * @param {() => Promise<Outcome>} work
 * @param {Question} [question] For what cannot be undone.
 */
export async function perform(control, work, question) {
  if (control.ariaDisabled) return;
  if (question && !(await confirmed(question))) return;
  control.ariaDisabled = "true";
  dismiss();
  try {
    report(await work());
  } catch (error) {
    notify(faultCallout(faultOf(error)));
  }
  await refresh();
  control.ariaDisabled = null;
  if (document.activeElement === document.body) byId("main").focus({ preventScroll: true });
}

/**
 * A button that posts to a route.
 * @param {{label: string, route: string, query: Query, done: string, question?: Question,
 *   isPrimary?: boolean}} action
 */
export function actionButton({ label, route, query, done, question, isPrimary }) {
  const work = async () => ({ message: done, warnings: (await post(route, query)).warnings });
  /** @param {{currentTarget: HTMLElement}} event */
  const onclick = (event) => perform(event.currentTarget, work, question);
  return h("button", { type: "button", class: isPrimary && "primary", onclick }, label);
}

/**
 * One button for both, so that the focus stays on it.
 * @param {"job" | "stream"} kind
 * @param {{name: string, can: {pause: boolean, resume: boolean}}} job
 * @param {Query} query
 */
export function pauseOrResume(kind, { name, can }, query) {
  if (can.resume) {
    const done = `${name} is resumed.`;
    return actionButton({ label: "Resume", route: `${kind}/resume`, query, done, isPrimary: true });
  }
  const done = `${name} is paused.`;
  return can.pause && actionButton({ label: "Pause", route: `${kind}/pause`, query, done });
}
