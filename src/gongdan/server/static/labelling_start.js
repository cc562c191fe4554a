// What a round needs before it can start: the names of the categories, and a pile of tickets.
import { api, refreshStatus } from "./api.js";
import { drafted, dropDrafts, fill, form, h, submit, toast } from "./dom.js";
import { jobSlot } from "./job_slot.js";
import { tablePicker } from "./table_picker.js";
import { say } from "./words.js";

/** Takes a table of names, with any descriptions and departments. */
export function categoryListPicker(changed) {
  const reader = jobSlot("category-list", say("page_labelling.reading_names"), async ({ result }) => {
    dropDrafts("names");
    toast(say("page_labelling.names_read", result));
    await refreshStatus().then(changed);
  });
  const use = ({ upload, sheet }) => reader.startOrThrow("categories/upload", { upload, sheet });
  return [tablePicker({ roles: [], required: [], label: say("page_labelling.use_names"), use, prompt: say("page_labelling.drop_names") }), reader.box];
}

export function namesCard(changed) {
  const typed = h("div.stack");

  function draw(categories) {
    const lines = categories.map(({ name, description }) => (description ? `${name}：${description}` : name)).join("\n");
    const box = drafted("names", h("textarea", { rows: 7, required: true, placeholder: say("page_labelling.names_example"), "aria-label": say("page_labelling.names") }, lines));
    const save = async () => {
      await api("categories/list", { lines: box.value });
      dropDrafts("names");
      await changed();
    };
    const saved = categories.length > 0 && h("span.tag.good", say("page_labelling.names_saved", { count: categories.length }));
    fill(typed, form("form.stack", save, box, h("div.row", submit(say("page_labelling.save_names")), saved)));
  }

  return { draw, card: h("section.card.stack", { id: "names" }, h("h2", say("page_labelling.step_names")), h("p", say("page_labelling.names_hint")), typed, categoryListPicker(changed)) };
}

export function pileCard(changed) {
  const [title, size] = [h("h2"), h("p")];
  const reader = jobSlot("history", say("page_labelling.reading_pile"), changed);
  const use = ({ upload, name, sheet, columns: { text } }) => reader.startOrThrow("models/history", { upload, name, sheet, text, labelled: false });

  function draw(pile, first) {
    fill(title, say(first ? "page_labelling.step_pile" : "page_labelling.more_pile"));
    fill(size, pile ? say("page_labelling.pile_size", { pile }) : say("page_labelling.pile_hint"));
  }

  const picker = tablePicker({ roles: ["text"], label: say("page_labelling.use_pile"), use, prompt: say("page_labelling.drop_pile") });
  return { draw, card: h("section.card.stack", { id: "pile" }, title, size, picker, reader.box) };
}
