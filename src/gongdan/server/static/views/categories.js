// The categories and their departments: adding, renaming, merging and retiring them.
import { api, refreshStatus } from "../api.js";
import { proposalsCard } from "../category_proposals.js";
import { button, drafted, dropDrafts, fill, h, heading, labelled, latestOnly, openDialog, select, table, toast } from "../dom.js";
import { categoryListPicker } from "../labelling_start.js";
import { count, percent, say } from "../words.js";

const MOST_SHOWN = 200;
const PAIRS_SHOWN = 3;

export default function categoriesView() {
  const [hints, list, departments] = [h("div.stack"), h("div.stack"), h("datalist", { id: "departments" })];
  const filter = h("input.grow", { type: "search", placeholder: say("page_categories.filter"), "aria-label": say("page_categories.filter"), oninput: () => drawList() });
  let categories = [];
  const show = latestOnly(() => api("categories"), draw);
  const box = (key, value = "", attributes = {}) => drafted(`category ${key}`, h("input", { value, ...attributes }));

  async function act(path, body, message, undo) {
    await api(path, body);
    dropDrafts("category");
    toast(message, { undo });
    await Promise.all([refreshStatus(), show()]);
  }

  function add({ name: proposed = "", description: about = "" } = {}, then = () => {}) {
    const [name, department, description] = [box(`new ${proposed} name`, proposed, { required: true }), box("new department", "", { list: "departments" }), box(`new ${proposed} description`, about)];
    const save = () => act("categories", { name: name.value, department: department.value, description: description.value }, say("page_categories.added", { name: name.value })).then(then);
    openDialog(say("page_categories.add"), save, say("page.save"), labelled(say("page_categories.name"), name), labelled(say("page_categories.department"), department),
      labelled(say("page_categories.description"), description), h("p.soft", say("page_categories.add_hint")));
  }

  function rename(name) {
    const given = box(`rename ${name}`, name, { required: true });
    const save = () => act("categories/rename", { name, new_name: given.value }, say("page_categories.renamed", { name, new_name: given.value }));
    openDialog(say("page_categories.rename_named", { name }), save, say("page.save"), labelled(say("page_categories.new_name"), given), h("p.soft", say("page_categories.rename_hint")));
  }

  function merge(name, likely = "") {
    const others = categories.filter((one) => !one.retired && one.name !== name).map((one) => one.name);
    const into = select([["", ""], ...others], likely, { required: true });
    const save = () => act("categories/merge", { name, into: into.value }, say("page_categories.merged", { name, into: into.value }));
    openDialog(say("page_categories.merge_named", { name }), save, say("page_categories.merge"), labelled(say("page_categories.into"), into), h("p", say("page_categories.merge_hint", { name })));
  }

  function split(name) {
    const lines = drafted(`category split ${name}`, h("textarea", { rows: 4, required: true, placeholder: say("page_categories.parts_example") }));
    const start = async () => {
      const { round } = await api("labelling/splits", { name, lines: lines.value });
      dropDrafts("category");
      location.hash = `#labelling?round=${round}`;
    };
    openDialog(say("page_categories.split_named", { name }), start, say("page_categories.start_split"), labelled(say("page_categories.parts"), lines), h("p.soft", say("page_categories.split_hint", { name })));
  }

  function retire(name, retired) {
    return act("categories/retire", { name, retired }, say(retired ? "page_categories.retired_named" : "page_categories.restored", { name }), retired && (() => retire(name, false)));
  }

  function departmentBox(category) {
    const { name } = category;
    const input = drafted(`department ${name}`, h("input", { value: category.department, list: "departments", "aria-label": say("page_categories.department_of", { name }) }));
    // Without a redraw, so that Tab goes on to the next box.
    input.addEventListener("change", async () => {
      await api("categories/describe", { name, department: input.value });
      category.department = input.value.trim();
      dropDrafts(`department ${name}`);
      drawDepartments();
      toast(say(category.department ? "page_categories.department_saved" : "page_categories.department_removed", category));
    });
    return input;
  }

  function row(category) {
    const { name, rows, recall, retired, description } = category;
    const actions = retired ? [button("quiet", say("page_categories.restore"), () => retire(name, false))] : [
      button("quiet", say("page_categories.rename"), () => rename(name)),
      button("quiet", say("page_categories.merge"), () => merge(name)),
      button("quiet", say("page_categories.split"), () => split(name)),
      button("quiet", say("page_categories.retire"), () => retire(name, true)),
    ];
    const title = [name, " ", retired && h("span.tag", say("page_categories.retired")), description && h("p.soft", description)];
    return [title, departmentBox(category), rows === null ? "—" : count(rows), recall === null ? "—" : percent(recall, 0), h("div.actions", actions)];
  }

  function drawList() {
    const wanted = filter.value.trim().toLowerCase();
    const found = categories.filter(({ name, department }) => `${name}\n${department}`.toLowerCase().includes(wanted));
    const names = [say("page_models.category"), say("page_categories.department"), say("page_models.rows"), say("page_models.recall"), ""];
    fill(list, table(names, found.slice(0, MOST_SHOWN).map(row)), found.length > MOST_SHOWN && h("p.soft", say("page_categories.more", { count: found.length - MOST_SHOWN })));
  }

  function drawDepartments() {
    fill(departments, [...new Set(categories.map((one) => one.department))].filter(Boolean).map((value) => h("option", { value })));
  }

  function confusedCard(pairs) {
    const item = ({ names: [first, second], count: times, share }) =>
      h("div.item", h("div.row", h("span.grow", say("page_categories.confused_pair", { first, second, count: times, share })), button("", say("page_categories.merge"), () => merge(second, first))));
    return pairs.length > 0 && h("section.card", { id: "confused" }, h("h2", say("page_categories.confused")), pairs.slice(0, PAIRS_SHOWN).map(item), h("p.soft.item", say("page_categories.confused_hint")));
  }

  function draw(state) {
    categories = state.categories;
    fill(hints, confusedCard(state.confused));
    drawDepartments();
    drawList();
  }

  const card = h("section.card.stack", { id: "category-list" }, h("div.row", filter, button("primary", say("page_categories.add"), () => add())), list, departments);
  const upload = h("details", h("summary.soft", say("page_categories.upload")), h("div.stack", categoryListPicker(show)));
  const proposals = proposalsCard(add);
  return { page: [heading(say("page.view_categories"), say("page_categories.hint")), proposals.part, hints, card, upload], enter: () => Promise.all([show(), proposals.show()]) };
}
