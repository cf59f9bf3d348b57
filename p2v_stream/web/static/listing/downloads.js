// Papers as a file for a reference manager or a spreadsheet.

import { send } from "../api.js";
import { MOST_COLLECTED } from "../collection.js";
import { el, number, popover } from "../dom.js";
import { notify } from "../notices.js";

const FORMATS = { bibtex: "BibTeX", ris: "RIS", csv: "CSV" };
const MOST_RESULTS = 100; // of one request

// A button for each format. `idsToSave` may be asynchronous.
export function downloadButtons(label, idsToSave) {
  const button = ([format, name]) => {
    const onclick = async ({ target }) => {
      if (target.ariaBusy) return;
      target.ariaBusy = true;
      await save(idsToSave, format).catch((error) => notify(error.message));
      target.ariaBusy = null;
    };
    return el("button", { class: "quiet", onclick }, name);
  };
  const buttons = el("div", {}, Object.entries(FORMATS).map(button));
  return el("div", { class: "downloads", role: "group", "aria-label": label }, label, buttons);
}

// For the page on show, and for the whole list, whose pages `ask` gives.
export function downloadMenu(ids, total, ask) {
  const most = Math.min(total, MOST_COLLECTED);
  const whole = `${most < total ? "The first" : "All"} ${number(most)}`;
  return popover(
    "Download",
    ids.length < total && downloadButtons("This page", () => ids),
    downloadButtons(whole, () => firstIds(most, ask)),
  );
}

async function firstIds(most, ask) {
  const ids = [];
  for (let offset = 0; offset < most; offset += MOST_RESULTS) {
    const { results } = await ask({ offset, k: MOST_RESULTS });
    ids.push(...results.map(({ id }) => id));
  }
  return ids;
}

async function save(idsToSave, format) {
  const response = await send("api/v1/collection/export", { format }, { ids: await idsToSave() });
  const [, download] = /filename="?([^";]+)/.exec(response.headers.get("Content-Disposition"));
  const href = URL.createObjectURL(await response.blob());
  el("a", { href, download }).click();
  URL.revokeObjectURL(href);
  document.querySelector(":popover-open")?.hidePopover();
}
