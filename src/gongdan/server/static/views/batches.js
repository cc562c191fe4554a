// A whole sheet: upload, progress, counts, repeats and the routed file.
import { api, download, refreshStatus } from "../api.js";
import { button, fill, h, heading } from "../dom.js";
import { count, say } from "../words.js";

function summaryPart(job, name) {
  const { rows, needs_review, categories, repeats, rows_grouped } = job.summary;
  const figure = (number, label) => h("div.grow", h("div.figure", count(number)), h("span.soft", label));
  const save = () => download(`sheets/${job.id}/result`, `${name.replace(/\.[^.]*$/, "")}-${say("page_tickets.routed")}.xlsx`);
  const partly = rows_grouped < rows && say("page_tickets.first_rows_grouped_rows", { rows_grouped: count(rows_grouped) });
  return [
    h("section.card.row",
      figure(rows, name), figure(rows - needs_review, say("page_tickets.can_be_routed")), figure(needs_review, say("page_tickets.need_review")),
      needs_review > 0 && button("", say("page_tickets.review_them"), () => (location.hash = "review")),
      button("primary", say("page_tickets.download"), save)),
    h("div.columns",
      h("section.card", { id: "counts" }, h("h2", say("page_tickets.by_category")),
        h("div.bars", categories.map((one) => [
          h("span.text", one.category || say("page_tickets.no_text")), h("progress", { value: one.rows, max: categories[0].rows }), h("b", count(one.rows))]))),
      h("section.card", { id: "repeats" }, h("h2", say("page_tickets.largest_groups_of_repeats"), partly),
        repeats.map((group) => h("div.item", h("div.row", h("span.text.grow", group.text.slice(0, 200)), h("b", `× ${count(group.size)}`)))),
        !repeats.length && h("p.empty", say("page_tickets.no_repeats")))),
  ];
}

export default function sheetView() {
  const results = h("div.stack");
  let turn = 0;

  function failure(job, file) {
    const retry = (column) => button("", column, () => upload(file, { text: column }));
    const sheet = h("input", { placeholder: say("page_tickets.sheet_name_or_number") });
    const choice = job.columns.length > 0;
    return h("section.card.stack",
      choice ? h("p", say("page_tickets.which_column_holds_the")) : h("p.error.text", { role: "alert" }, job.problem),
      choice && h("div.row", job.columns.map(retry)),
      job.problem.includes("sheet") && !choice && h("div.row", sheet, button("", say("page_tickets.try_again"), () => upload(file, { sheet: sheet.value }))));
  }

  let chosen = {};
  async function upload(file, more) {
    if (!file) return;
    const mine = ++turn;
    chosen = more ? { ...chosen, ...more } : {};
    const progress = (job) => fill(results, h("section.card.stack",
      h("p", file.name, " · ", job?.total ? `${count(job.rows)} / ${count(job.total)}` : say("page_tickets.reading")),
      h("progress", job?.total ? { value: job.rows, max: job.total } : {})));
    progress();
    let job;
    try {
      job = await api(`sheets?${new URLSearchParams({ name: file.name, ...chosen })}`, file);
      while (mine === turn && ["waiting", "running"].includes(job.state)) {
        progress(job);
        await new Promise((wake) => setTimeout(wake, 300));
        job = await api(`sheets/${job.id}`);
      }
    } catch (error) {
      job = { problem: error.message, columns: [] };
    }
    if (mine !== turn) return;
    fill(results, job.state === "done" ? summaryPart(job, file.name) : failure(job, file));
    await refreshStatus();
  }

  const onchange = (event) => {
    upload(event.target.files[0]);
    event.target.value = "";
  };
  const dragged = (event) => {
    event.preventDefault();
    drop.classList.toggle("over", event.type === "dragover");
    if (event.type === "drop") upload(event.dataTransfer.files[0]);
  };
  const drop = h("label.card.drop", { ondragover: dragged, ondragleave: dragged, ondrop: dragged },
    h("b", say("page_tickets.drop_a_sheet_here")),
    h("span.soft", "xlsx · xls · ods · csv · txt"),
    h("input", { type: "file", onchange }));
  const hint = say("page_tickets.every_row_comes_back");
  return { page: [heading(say("page_tickets.sheet"), hint), drop, results] };
}
