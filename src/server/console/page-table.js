// One table: how fresh it is, how much it takes in, and what loads it.

/** @import {TableDetail} from "./shapes" */
import { address, streamAddress } from "./addresses.js";
import { get } from "./api.js";
import { h } from "./dom.js";
import { loadLink, loadTable } from "./loads.js";
import {
  callout,
  clamped,
  commaList,
  empty,
  facts,
  heading,
  jobLink,
  link,
  section,
  time,
} from "./parts.js";
import { volumeSection } from "./volume.js";

/** @type {import("./main.js").Page} */
export async function tablePage({ database, name }) {
  const scope = { database, table: name };
  /** @type {[TableDetail, import("./dom.js").View]} */
  const [table, volume] = await Promise.all([
    get("table", { database, name }),
    volumeSection(scope),
  ]);
  const title = `${table.database}.${table.name}`;
  const last = table.last_load;
  const streams = table.streams.map((stream) => link(streamAddress(stream), stream.name));
  const about = facts([
    ["Last success", time(table.last_loaded_at, "never")],
    ["Loaded by", commaList([...table.jobs.map(jobLink), ...streams]) ?? "no job"],
  ]);
  const body = [
    heading({ parent: link("tables", "Tables"), title }),
    last?.word === "failed" &&
      callout("failed", ["Its last load, ", loadLink(last), ", failed"], clamped(last.error)),
    h("div.card", {}, about),
    volume,
    section(
      "Latest loads",
      [
        table.loads.length > 0 && loadTable(table.loads),
        table.is_limited
          ? empty("Your rights limit this list to your own loads. The counts are of everyone's.")
          : table.loads.length === 0 && empty("The history has no load of this table."),
      ],
      link(address("history", scope), "All its loads"),
    ),
  ];
  return { title, body };
}
