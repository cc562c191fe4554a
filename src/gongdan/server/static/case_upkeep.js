// Moving cases in and out, and choosing how the case base searches.
import { desk, download, refreshStatus, undoChange } from "./api.js";
import { button, drafted, dropDrafts, fill, h, labelled, toast } from "./dom.js";
import { jobSlot } from "./job_slot.js";
import { tablePicker } from "./table_picker.js";
import { say } from "./words.js";

export function caseTablesCard(changed) {
  const outcome = h("div.stack");
  let order;
  const importer = jobSlot("case-import", say("page_upkeep.importing"), async ({ result }) => {
    fill(outcome, result.reused_ids ? reusedIds(result) : imported(result));
    await refreshStatus().then(changed);
  });
  const exporter = jobSlot("case-export", say("page_upkeep.exporting"), (job) => download(`jobs/${job.id}/file`, say("page_upkeep.cases_file")));

  function imported(result) {
    const undo = () => undoChange(result.change, "cases").then(() => fill(outcome)).then(changed);
    return h("div.notice.stack", { role: "status" }, h("div.row", h("span.grow", say("page_upkeep.imported", result)), result.change && button("", say("page_upkeep.undo_import"), undo)),
      result.notes.map((note) => h("p.soft.text", note)));
  }

  function reusedIds({ reused_ids }) {
    const again = (label, choice, kind) => button(kind, label, () => fill(outcome) && importer.start("upkeep/cases/import", { ...order, ...choice }));
    return h("div.notice.stack", { role: "alert" }, h("p.text", reused_ids),
      order && h("div.row", again(say("page_upkeep.keep_both"), { id_column: "" }, "primary"), again(say("page_upkeep.overwrite"), { overwrite: true }, "")));
  }

  function use({ upload, sheet, columns: { text, answer, id } }) {
    fill(outcome);
    order = { upload, sheet, text, answer, id_column: id[0] ?? "" };
    return importer.startOrThrow("upkeep/cases/import", order);
  }

  const card = h("section.card.stack", { id: "case-tables" }, h("h2", say("page_upkeep.cases")),
    h("div.row", h("p.grow", say("page_upkeep.cases_hint")), button("", say("page_upkeep.export"), () => exporter.start("upkeep/cases/export"))),
    exporter.box, tablePicker({ roles: ["text", "answer", "id"], label: say("page_upkeep.import"), use, prompt: say("page_upkeep.drop_cases") }), importer.box, outcome);
  return { card, resume: () => Promise.all([importer.resume(), exporter.resume()]) };
}

export function searchCard(changed) {
  const body = h("div.stack");
  const fitter = jobSlot("case-fit", say("page_upkeep.fitting"), async ({ result }) => {
    dropDrafts("search");
    toast(say("page_upkeep.fitted", result));
    await changed();
  });
  const fit = (kind, label, choice) => button(kind, label, () => fitter.start("upkeep/cases/fit", choice()));

  function draw({ method, downloaded }) {
    const usual = method === "accurate" ? "page_upkeep.encoder_kept" : downloaded ? "page_upkeep.encoder_here" : "page_upkeep.encoder_download";
    const folder = drafted("search encoder", h("input", { placeholder: say(usual) }));
    const accurate = () => ({ method: "accurate", encoder: folder.value.trim() });
    const known = ["fast", "accurate"].includes(method);
    fill(body, h("p", known ? say(`page_upkeep.search_${method}`) : say("page_upkeep.search_other", { method })),
      desk.status.cases === 0 ? h("p.soft", say("page_upkeep.import_first")) : [
        labelled(say("page_upkeep.encoder"), folder),
        h("div.row",
          method === "accurate" ? fit("", say("page_upkeep.fit_again"), accurate) : [fit("primary", say("page_upkeep.use_accurate"), accurate), fit("", say("page_upkeep.fit_again"), () => ({}))],
          method !== "fast" && fit("", say("page_upkeep.use_fast"), () => ({ method: "fast" }))),
        h("p.soft", say("page_upkeep.fit_hint")),
      ]);
  }

  return { card: h("section.card.stack", { id: "search" }, h("h2", say("page_upkeep.search")), body, fitter.box), draw, resume: fitter.resume };
}
