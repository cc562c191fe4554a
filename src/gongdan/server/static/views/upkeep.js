// Backups, the case base as a whole, the word lists, and erasing old tickets.
import { api, download, refreshStatus } from "../api.js";
import { caseTablesCard, searchCard } from "../case_upkeep.js";
import { button, drafted, dropDrafts, fill, form, h, heading, labelled, latestOnly, openDialog, submit, toast } from "../dom.js";
import { jobSlot } from "../job_slot.js";
import { say, when } from "../words.js";

// A space separates Chinese words, but not the two halves of "main valve".
const wordsOf = (text) => text.split(/[,，、;；=|\t\n]|(?<![!-~])\s/).map((word) => word.trim()).filter(Boolean);

/** A list that is edited as text. The list as it was shown goes along, so that others' edits are kept. */
function listCard({ id, title, hint, path, field, toText, fromText }) {
  const body = h("div.stack");

  function draw(listed) {
    const box = drafted(`${id} text`, h("textarea", { rows: 9, "aria-label": title }, toText(listed)));
    const was = drafted(`${id} was`, h("input", { type: "hidden", value: JSON.stringify(listed) }));
    box.addEventListener("input", () => was.dispatchEvent(new Event("input")));
    const save = async () => {
      const saved = await api(path, { [field]: fromText(box.value), was: JSON.parse(was.value) });
      dropDrafts(id);
      toast(say("page_upkeep.list_saved", { title, count: saved[field].length }));
      draw(saved[field]);
    };
    fill(body, form("form.stack", save, box, h("div.row", submit(say("page.save")))));
  }

  return { card: h("section.card.stack", { id }, h("h2", title), h("p.soft", hint), body), draw };
}

function backupCard() {
  const latest = h("div.row");
  const save = (job) => download(`jobs/${job.id}/file`, job.result.file);
  const offer = (job) => fill(latest, h("span.soft", say("page_upkeep.last_backup", { time: when(job.time), size: job.result.bytes / 2 ** 20 })), button("quiet", say("page_upkeep.download_again"), () => save(job)));
  const packer = jobSlot("backup", say("page_upkeep.backing_up"), (job) => offer(job) && save(job));
  const card = h("section.card.stack", { id: "backup" }, h("h2", say("page_upkeep.backup")),
    h("div.row", h("p.grow", say("page_upkeep.backup_hint")), button("primary", say("page_upkeep.back_up"), () => packer.start("upkeep/backup"))), packer.box, latest);
  return { card, resume: () => fill(latest) && packer.resume(offer) };
}

function erasingCard(erased) {
  const outcome = h("div.stack");
  const days = drafted("erase days", h("input", { type: "number", min: 0, max: 10000, value: 365, required: true }));
  const history = h("input", { type: "checkbox" });
  const eraser = jobSlot("erase", say("page_upkeep.erasing"), async ({ result }) => {
    fill(outcome, h("p.notice", { role: "status" }, say("page_upkeep.erased", result)));
    await Promise.all([refreshStatus(), erased()]);
  });

  async function confirm() {
    const order = { days: Number(days.value), history: history.checked };
    const { tickets } = await api(`upkeep/erase?days=${order.days}`);
    openDialog(say("page_upkeep.erase_older", order), () => void eraser.start("upkeep/erase", order), say("page_upkeep.erase_for_good"),
      h("p", say("page_upkeep.erase_warning", { tickets })), order.history && h("p", say("page_upkeep.erase_history_warning")));
  }

  const card = h("section.card.stack", { id: "erase" }, h("h2", say("page_upkeep.erase")), h("p", say("page_upkeep.erase_hint")),
    form("form.stack", confirm, h("div.row.fields", labelled(say("page_upkeep.days"), days), submit(say("page_upkeep.erase_button"), "")), h("label.check", history, say("page_upkeep.erase_history"))),
    eraser.box, outcome);
  return { card, resume: eraser.resume };
}

export default function upkeepView() {
  const load = () => api("upkeep");
  const showSearch = latestOnly(load, (state) => search.draw(state.search));
  const [backup, tables, search] = [backupCard(), caseTablesCard(showSearch), searchCard(showSearch)];
  const erasing = erasingCard(backup.resume);
  const danger = listCard({ id: "danger", title: say("page_upkeep.danger_words"), hint: say("page_upkeep.danger_hint"), path: "upkeep/danger-words", field: "words",
    toText: (words) => words.join("、"), fromText: wordsOf });
  const synonyms = listCard({ id: "synonyms", title: say("page_upkeep.synonyms"), hint: say("page_upkeep.synonyms_hint"), path: "upkeep/synonyms", field: "groups",
    toText: (groups) => groups.map((group) => group.join("，")).join("\n"), fromText: (text) => text.split("\n").map(wordsOf).filter((group) => group.length) });
  const show = latestOnly(load, (state) => {
    danger.draw(state.danger_words);
    synonyms.draw(state.synonyms);
    search.draw(state.search);
  });
  return {
    page: [heading(say("page.view_upkeep"), say("page_upkeep.hint")), backup.card, tables.card, search.card, h("div.columns", danger.card, synonyms.card), erasing.card],
    enter: () => Promise.all([show(), ...[backup, tables, search, erasing].map((part) => part.resume())]),
  };
}
