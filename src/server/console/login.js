// The login form.

/** @import {Session} from "./shapes" */
import { faultOf, post } from "./api.js";
import { byId, h, render } from "./dom.js";
import { capitalized } from "./format.js";

/**
 * @param {string} name
 * @param {import("./dom.js").Attributes} attributes
 */
const field = (name, attributes) => h("label", {}, name, h("input", attributes));

/**
 * Shows the form until someone has logged in.
 * @param {string} reason
 * @returns {Promise<Session>}
 */
export function logIn(reason) {
  const place = byId("login");
  return new Promise((resolve) => {
    /** @param {SubmitEvent & {target: HTMLFormElement}} event */
    async function onsubmit(event) {
      event.preventDefault();
      const login = JSON.stringify(Object.fromEntries(new FormData(event.target)));
      show("");
      try {
        resolve(await post("login", {}, new Blob([login], { type: "application/json" })));
        render(place);
      } catch (error) {
        show(capitalized(faultOf(error).cause));
        /** @type {HTMLInputElement} */ (byId("password")).select();
      }
    }

    /** @param {string} refusal */
    function show(refusal) {
      const form = h(
        "form.card",
        { method: "post", onsubmit },
        h("h1", {}, "Log in"),
        h("p.muted", {}, reason),
        field("User", {
          id: "user",
          name: "user",
          autocomplete: "username",
          autocapitalize: "none",
          required: true,
        }),
        field("Password", {
          id: "password",
          name: "password",
          type: "password",
          autocomplete: "current-password",
        }),
        h("p.error-line", { role: "alert" }, refusal),
        h("button.primary", {}, "Log in"),
      );
      render(place, form);
    }

    show("");
    byId("user").focus();
  });
}
