// The tables that have had loads, and how fresh each is.

/** @import {Table} from "./shapes" */
import { tableAddress } from "./addresses.js";
import { get } from "./api.js";
import { h } from "./dom.js";
import { count, plural, UNKNOWN } from "./format.js";
import { loadLink } from "./loads.js";
import { aside, empty, errorLine, heading, section, table, tableLink, time } from "./parts.js";
import { badge } from "./states.js";

/** @param {Table} each */
function describe(each) {
  const load = each.last_load;
  return [
    h("span.name", {}, tableLink(each)),
    load && [aside(loadLink(load)), errorLine(load.error)],
  ];
}

/** @type {import("./main.js").Page} */
export async function tablesPage() {
  /** @type {{tables: Table[]}} */
  const { tables } = await get("tables");
  const list = table(tables, (each) => ({ key: tableAddress(each) }), [
    ["Last load", "state", ({ last_load }) => (last_load ? badge(last_load) : UNKNOWN)],
    ["Table", "main", describe],
    ["Loaded", "number", ({ last_load }) => count(last_load?.loaded_rows ?? null)],
    ["Last success", "text", (each) => time(each.last_loaded_at, "never")],
  ]);
  const none = empty("A table appears here with its first load.");
  const body = [
    heading({ title: "Tables" }),
    section(plural(tables.length, "table"), tables.length ? list : none),
  ];
  return { title: "Tables", body };
}
