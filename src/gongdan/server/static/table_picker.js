// Uploading a table, and checking or changing the sheet and columns that the desk chose in it.
import { api } from "./api.js";
import { button, fill, form, h, labelled, select, submit, table } from "./dom.js";
import { followJob, problemPart } from "./jobs.js";
import { say } from "./words.js";

const ALL_SHEETS = "all";
const SEVERAL = ["text", "label", "answer"];

function dropZone(take, accept) {
  const onchange = ({ target }) => {
    if (target.files[0]) take(target.files[0]);
    target.value = "";
  };
  const dragged = (event) => {
    event.preventDefault();
    zone.classList.toggle("over", event.type === "dragover");
    if (event.type === "drop" && event.dataTransfer.files[0]) take(event.dataTransfer.files[0]);
  };
  const zone = h("label.card.drop", { ondragover: dragged, ondragleave: dragged, ondrop: dragged },
    h("b", accept ?? say("page.drop_table")), h("span.soft", "xlsx · xls · et · ods · csv · txt"), h("input", { type: "file", onchange }));
  return zone;
}

/** The columns of one role. Several are kept in the order in which they were ticked. */
function columnChoice(role, columns, chosen) {
  const name = say(`page.role_${role}`);
  if (!SEVERAL.includes(role)) {
    const onchange = ({ target }) => (chosen[role] = target.value ? [target.value] : []);
    return labelled(name, select([["", say("page.no_column")], ...columns], chosen[role][0] ?? "", { onchange }));
  }
  const box = (column) => {
    const onchange = ({ target }) => (chosen[role] = [...chosen[role].filter((other) => other !== column), ...(target.checked ? [column] : [])]);
    return h("label.check", h("input", { type: "checkbox", checked: chosen[role].includes(column), onchange }), column);
  };
  return h("div", { role: "group", "aria-label": name }, h("span.soft", name), h("div.row", columns.map(box)));
}

/**
 * `roles` name the columns to choose, and `required` those that cannot be left out.
 * `use` gets { upload, name, sheet, columns }, where `columns` holds a list of names for each role.
 * If it throws, the choices stay on screen under the error. `more` are further fields for the form.
 */
export function tablePicker({ roles, required = ["text"], label, use, prompt, more }) {
  const box = h("div.stack");
  let turn = 0;

  async function take(file) {
    const mine = ++turn;
    fill(box, h("p.card", say("page.reading", { name: file.name })));
    try {
      const { id } = await api(`uploads?${new URLSearchParams({ name: file.name })}`, file);
      if (mine === turn) await look({ upload: id, name: file.name, sheet: null }, []);
    } catch (error) {
      if (mine === turn) fill(box, h("section.card", problemPart({ problem: error.message })));
    }
  }

  async function look(source, sheets) {
    const [mine, progress] = [++turn, h("div")];
    fill(box, progress);
    const started = await api(`uploads/${source.upload}/preview`, { roles, sheet: source.sheet });
    const job = await followJob(started, progress, say("page.reading", { name: source.name }));
    if (mine !== turn) return;
    sheets = [job.result?.sheets ?? [], job.candidates, sheets].find((names) => names.length) ?? [];
    if (job.code === "tables.several_sheets_alike") source.alike = true;
    const current = source.sheet === ALL_SHEETS ? ALL_SHEETS : (job.result?.sheet ?? source.sheet);
    const sheetButton = (sheet, name = sheet) => button("", name, () => look({ ...source, sheet }, sheets), { "aria-pressed": String(sheet === current) });
    const sheetRow = sheets.length > 0 && h("div.row", h("span.soft", say("page.sheet")), sheets.map((sheet) => sheetButton(sheet)),
      source.alike && sheetButton(ALL_SHEETS, say("page.all_sheets")));
    fill(box, job.state === "done" ? choices(source, job.result, sheetRow) : h("section.card.stack", problemPart(job), sheetRow));
  }

  function choices(source, { columns, rows, notes, chosen }, sheetRow) {
    const problem = h("div.stack");
    const go = async () => {
      const [missing, mine] = [required.find((role) => !chosen[role].length), turn];
      try {
        if (missing) throw new Error(say("page.choose_column", { role: say(`page.role_${missing}`) }));
        await use({ upload: source.upload, name: source.name, sheet: source.sheet, columns: chosen });
        if (mine === turn) fill(box);
      } catch (error) {
        fill(problem, problemPart({ problem: error.message }));
      }
    };
    const [several, single] = [true, false].map((wanted) => roles.filter((role) => SEVERAL.includes(role) === wanted).map((role) => columnChoice(role, columns, chosen)));
    return form("form.card.stack", go,
      h("b", source.name), sheetRow, notes.map((note) => h("p.soft.text", note)), h("div.preview", table(columns, rows)),
      several, h("div.row", single), more, problem,
      h("div.row", submit(label), button("", say("page.cancel"), () => fill(box))));
  }

  return h("div.stack", dropZone(take, prompt), box);
}
