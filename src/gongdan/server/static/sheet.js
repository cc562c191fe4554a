// A whole sheet: upload, progress, counts, repeats and the routed file.
import { api, download, refreshStatus } from "./api.js";
import { button, count, fill, h, heading, say } from "./dom.js";

function summaryPart(job, name) {
  const { rows, needs_review, categories, repeats, rows_grouped } = job.summary;
  const figure = (number, label) => h("div.grow", h("div.figure", count(number)), h("span.soft", label));
  const save = () => download(`sheets/${job.id}/result`, `${name.replace(/\.[^.]*$/, "")}-${say("routed", "已分派")}.xlsx`);
  const partly = rows_grouped < rows && say(` (first ${count(rows_grouped)} rows)`, `（前 ${count(rows_grouped)} 行）`);
  return [
    h("section.card.row",
      figure(rows, name), figure(rows - needs_review, say("Can be routed", "可直接分派")), figure(needs_review, say("Need review", "需复核")),
      needs_review > 0 && button("", say("Review them", "去复核"), () => (location.hash = "review")),
      button("primary", say("Download", "下载结果"), save)),
    h("div.columns",
      h("section.card", { id: "counts" }, h("h2", say("By category", "各类别数量")),
        h("div.bars", categories.map((one) => [
          h("span.text", one.category || say("(no text)", "（无内容）")), h("progress", { value: one.rows, max: categories[0].rows }), h("b", count(one.rows))]))),
      h("section.card", { id: "repeats" }, h("h2", say("Largest groups of repeats", "重复最多的工单"), partly),
        repeats.map((group) => h("div.item", h("div.row", h("span.text.grow", group.text.slice(0, 200)), h("b", `× ${count(group.size)}`)))),
        !repeats.length && h("p.empty", say("No repeats.", "没有重复的工单。")))),
  ];
}

export function sheetView() {
  const results = h("div.stack");
  let turn = 0;

  function failure(job, file) {
    const retry = (column) => button("", column, () => upload(file, { text: column }));
    const sheet = h("input", { placeholder: say("Sheet name or number", "工作表名称或序号") });
    const choice = job.columns.length > 0;
    return h("section.card.stack",
      choice ? h("p", say("Which column holds the tickets?", "哪一列是工单内容？")) : h("p.error.text", { role: "alert" }, job.problem),
      choice && h("div.row", job.columns.map(retry)),
      job.problem.includes("sheet") && !choice && h("div.row", sheet, button("", say("Try again", "重试"), () => upload(file, { sheet: sheet.value }))));
  }

  let chosen = {};
  async function upload(file, more) {
    if (!file) return;
    const mine = ++turn;
    chosen = more ? { ...chosen, ...more } : {};
    const progress = (job) => fill(results, h("section.card.stack",
      h("p", file.name, " · ", job?.total ? `${count(job.rows)} / ${count(job.total)}` : say("reading…", "正在读取…")),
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
    h("b", say("Drop a sheet here, or click to choose one", "把表格拖到这里，或点击选择文件")),
    h("span.soft", "xlsx · xls · ods · csv · txt"),
    h("input", { type: "file", onchange }));
  const hint = say("Every row comes back with its category. Doubtful ones join the review queue.", "每一行都会加上类别；没有把握的工单进入复核队列。");
  return { page: [heading(say("Sheet", "批量分派"), hint), drop, results] };
}
