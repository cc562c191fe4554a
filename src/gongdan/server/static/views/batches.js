// Whole sheets: uploading one, the list of batches, and a batch's counts and downloads.
import { api, download, refreshStatus } from "../api.js";
import { button, figure, fill, h, heading, latestOnly, openDialog, pager, table, toast } from "../dom.js";
import { followJob, isUnderWay, problemPart } from "../jobs.js";
import { tablePicker } from "../table_picker.js";
import { reviewLink } from "../ticket_filters.js";
import { categoryBars, statusFigures } from "../ticket_totals.js";
import { count, say, when } from "../words.js";

const PAGE = 10;

function downloadButtons({ number, name }, progress) {
  const save = async (how, ending) => {
    const job = await followJob(await api(`batches/${number}/export`, how), progress, say("page_tickets.writing"));
    if (job.state === "done") await download(`jobs/${job.id}/file`, `${name.replace(/\.[^.]*$/, "")}-${ending}.${how.format ?? "xlsx"}`);
  };
  return [
    button("primary", say("page_tickets.download"), () => save({}, say("page_tickets.routed_file"))),
    button("", say("page_tickets.download_split"), () => save({ split: true }, say("page_tickets.split_file"))),
    button("quiet", say("page_tickets.download_csv"), () => save({ format: "csv" }, say("page_tickets.routed_file"))),
  ];
}

function batchPart(batch, withdrawn) {
  const { number, name, rows, known, known_waiting, waiting, categories, repeats } = batch;
  const [progress, within] = [h("div.stack"), { batch: number }];
  const withdraw = () => openDialog(say("page_tickets.withdraw_named", { name }), () => api(`batches/${number}/withdraw`, {}).then(withdrawn),
    say("page_tickets.withdraw"), h("p", say("page_tickets.withdraw_hint", { count: batch.tickets })));
  const group = ({ text, size }) => h("div.item", h("div.row", h("span.text.grow.listed", text), h("b", `× ${count(size)}`)));
  return [
    h("section.card.stack", { id: "batch" }, h("h2", say("page_tickets.batch_number", { number }), ` · ${name}`),
      h("div.row", figure(count(rows), say("page_tickets.rows")), statusFigures(batch, within)),
      known > 0 && h("p.soft", say("page_tickets.known_rows", { count: known })),
      known_waiting > 0 && h("p.notice", say("page_tickets.known_waiting", { count: known_waiting }), " ", h("a", { href: "#review" }, say("page_tickets.review_them"))),
      waiting > 0 && h("p.soft", say("page_tickets.still_waiting", { count: waiting })),
      h("div.row", waiting > 0 && button("", say("page_tickets.review_them"), () => (location.hash = reviewLink(within))),
        downloadButtons(batch, progress), h("span.grow"), button("quiet", say("page_tickets.withdraw"), withdraw))),
    progress,
    h("div.columns",
      h("section.card", { id: "counts" }, h("h2", say("page_tickets.by_category")), categoryBars(categories, within)),
      h("section.card", { id: "repeats" }, h("h2", say("page_tickets.largest_repeats")), repeats.map(group), !repeats.length && h("p.empty", say("page_tickets.no_repeats")))),
  ];
}

function batchTable(items) {
  const names = ["batch", "uploaded", "rows", "status_routed", "status_waiting", "status_decided"].map((name) => say(`page_tickets.${name}`));
  return table(names, items.map(({ number, name, time, who, rows, routed, waiting, decided }) => [
    h("a", { href: `#batches?batch=${number}` }, `${number} · ${name}`), [when(time), who].filter(Boolean).join(" · "), ...[rows, routed, waiting, decided].map(count)]));
}

export default function batchesView() {
  const [running, opened, list] = [h("div.stack"), h("div.stack"), h("div.stack")];
  const followed = new Set();
  let offset = 0;

  const show = latestOnly(async (number) => {
    const page = await api(`batches?offset=${offset}&limit=${PAGE}`);
    const wanted = number ?? page.items[0]?.number;
    return [page, wanted && (await api(`batches/${wanted}`).catch((error) => ({ problem: error.message })))];
  }, ([{ total, items }, batch], number) => {
    const go = (to) => {
      offset = to;
      show(number);
    };
    fill(opened, batch && (batch.problem ? h("section.card", problemPart(batch)) : batchPart(batch, withdrawn)));
    fill(list, total > 0 && h("section.card.stack", { id: "batches" }, h("h2", say("page_tickets.all_batches")), batchTable(items), pager(offset, PAGE, total, go)));
  });

  function open(number) {
    offset = 0;
    if (list.isConnected) history.replaceState(null, "", number ? `#batches?batch=${number}` : "#batches");
    return Promise.all([show(number), refreshStatus()]);
  }

  function withdrawn() {
    toast(say("page_tickets.withdrawn"));
    return open();
  }

  async function follow(job, title) {
    const box = running.appendChild(h("div.stack"));
    followed.add(job.id);
    const { state, result } = await followJob(job, box, title);
    if (state !== "done") return box.firstChild.prepend(h("b", title));
    if (result.notes.length) fill(box, result.notes.map((note) => h("p.soft.text", note)));
    else box.remove();
    if (result.already) toast(say("page_tickets.already_uploaded", { number: result.batch }));
    await open(result.batch);
  }

  async function use({ upload, name, sheet, columns }) {
    const job = await api("batches", { upload, name, sheet, columns });
    for (const box of [...running.children]) if (box.querySelector("progress") === null) box.remove();
    follow(job, name);
  }

  /** After a reload, takes up the uploads under way, and tells if the last one failed. */
  async function enter(values) {
    const [jobs] = await Promise.all([api("jobs?kind=sheet"), show(values.get("batch"))]);
    const worthShowing = (job, at) => !followed.has(job.id) && (isUnderWay(job) || (at === 0 && job.state === "failed"));
    for (const job of jobs.filter(worthShowing)) follow(job, job.name);
    if (values.has("batch")) opened.scrollIntoView({ block: "nearest" });
  }

  const picker = tablePicker({ roles: ["text", "ticket_id", "date", "person"], label: say("page_tickets.route"), use });
  return { page: [heading(say("page.view_batches"), say("page_tickets.batches_hint")), picker, running, opened, list], enter };
}
