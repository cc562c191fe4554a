// Making an edit to a hot issue, and the list from which each can be taken back.
import { api } from "./api.js";
import { button, drafted, dropDrafts, fill, h, labelled, latestOnly, openDialog, pager, toast } from "./dom.js";
import { hotspotsLink } from "./issue_parts.js";
import { say, when } from "./words.js";

const PAGE = 10;
const LONGEST_NAME = 80;

async function undoEdit(number, redraw) {
  try {
    await api(`hotspots/edits/${number}/undo`, {});
    toast(say("page.undone"));
  } finally {
    redraw();
  }
}

/** `redraw` is not waited for, since it may follow a job. */
export async function editIssue(path, body, message, redraw) {
  const { edit } = await api(`hotspots/${path}`, body);
  toast(message, { undo: () => undoEdit(edit, redraw) });
  redraw();
}

export function editButtons({ id, title, hidden }, redraw) {
  const rename = () => {
    const input = drafted(`issue name ${id}`, h("input", { required: true, maxlength: LONGEST_NAME, value: title }));
    const save = () => editIssue(`issues/${id}/rename`, { name: input.value }, say("page_hotspots.renamed"), redraw).then(() => dropDrafts(`issue name ${id}`));
    openDialog(say("page_hotspots.rename"), save, say("page.save"), labelled(say("page_hotspots.name"), input), h("p.soft", say("page_hotspots.name_hint")));
  };
  const hide = () => editIssue(`issues/${id}/hide`, {}, say("page_hotspots.was_hidden"), redraw);
  return [button("quiet", say("page_hotspots.rename"), rename), !hidden && button("quiet", say("page_hotspots.hide"), hide)];
}

/** Gives { box, show }. `redraw` follows an undo. */
export function editList(redraw) {
  const box = h("div.stack");
  const link = ({ id, label }) => h("a", { href: hotspotsLink({ issue: id, whole: 1 }) }, label || say("page_hotspots.issue_number", { id }));

  function item({ number, action, issue, others, name, who, time }) {
    const what = action === "rename" ? link({ id: issue.id, label: name }) : link(issue);
    const joint = action === "merge" ? " ← " : " → ";
    return h("div.item", h("div.row", h("span.tag", say(`page_hotspots.did_${action}`)),
      h("span.text.grow", what, others.map((other, at) => [at ? " + " : joint, link(other)])),
      h("span.soft", [who, when(time)].filter(Boolean).join(" · ")), button("quiet", say("page.undo"), () => undoEdit(number, redraw))));
  }

  const show = latestOnly((offset = 0) => api(`hotspots/edits?offset=${offset}&limit=${PAGE}`), ({ total, items }, offset = 0) =>
    fill(box, total > 0 && h("section.card", { id: "issue-edits" }, h("h2", say("page_hotspots.edits")), items.map(item), pager(offset, PAGE, total, show))));
  return { box, show };
}
