// What the views of cases show: a case, its marks, and a reply.
import { api, change } from "./api.js";
import { button, fill, h, highlighted, toast } from "./dom.js";
import { say } from "./words.js";

const LONGEST_TAG = 24;
const LONGEST_UNFOLDED = 300;

/** A long text shows its start, and a button for the rest. `draw` turns text into nodes. */
export function folded(name, text, draw = (part) => part) {
  const [box, characters] = [h(name), [...text]];
  if (characters.length <= 1.2 * LONGEST_UNFOLDED) return fill(box, draw(text));
  const open = () => fill(box, draw(text), button("quiet.link", say("page_cases.fold"), close));
  const close = () => fill(box, draw(characters.slice(0, LONGEST_UNFOLDED).join("")), "…", button("quiet.link", say("page_cases.unfold", { n: characters.length }), open));
  return close();
}

/** For `change`, which redraws after an undo too: `saved` runs only the first time. */
export function afterFirst(saved, redraw) {
  return () => {
    saved?.();
    saved = null;
    return redraw();
  };
}

/** A refusal often means that the screen is out of date, so it is drawn again. */
export const orRedraw = (call, redraw) => call.catch(async (error) => {
  if ([404, 409].includes(error.status)) await redraw();
  throw error;
});

const fieldLine = (name, value) => h("div.field", h("span.soft", name), value);

export function casePart(found, ...actions) {
  const fields = Object.entries(found.fields);
  const isShort = ([, value]) => value.length <= LONGEST_TAG;
  const part = h("article.item.case",
    folded("p.text.problem", found.text, (text) => highlighted(text, found.phrases)),
    fields.filter((field) => !isShort(field)).map(([name, value]) => fieldLine(name, folded("p.text", value))),
    found.answer && folded("p.text.answer", found.answer),
    h("div.row", h("span.soft.text", found.id), fields.filter(isShort).map(([name, value]) => h("span.tag", `${name}: ${value}`)), h("span.row.at-end", actions)));
  showMark(part.querySelectorAll("[data-right]"), found.mark);
  return part;
}

const showMark = (buttons, mark) => buttons.forEach((one) => (one.ariaPressed = one.dataset.right === String(mark)));

/** Pressing the pressed one takes the mark away. `casePart` presses the one that its hit has. */
export function markButtons(query, case_id, redraw = () => {}) {
  async function press(right) {
    const before = [true, false].find((_, at) => buttons[at].ariaPressed === "true") ?? null;
    const now = right === before ? null : right;
    let shown = now;
    const message = now === null ? say("page_cases.unmarked") : now ? say("page_cases.marked_right") : say("page_cases.marked_wrong");
    await change("marks", { query, case_id, right: now }, message, () => {
      showMark(buttons, shown);
      shown = before; // the next redraw is an undo's
      return redraw();
    });
  }
  const buttons = [true, false].map((right) =>
    button("quiet", right ? say("page_cases.right") : say("page_cases.wrong"), () => press(right), { "aria-pressed": "false", "data-right": String(right) }));
  return buttons;
}

export function copyButton(text, kind = "") {
  const copy = () => {
    // navigator.clipboard exists only on HTTPS and localhost, and an office's server is neither.
    const write = (copying) => {
      copying.clipboardData.setData("text/plain", text());
      copying.preventDefault();
    };
    document.addEventListener("copy", write);
    const copied = text() && document.execCommand("copy");
    document.removeEventListener("copy", write);
    toast(copied ? say("page_cases.copied") : say("page_cases.not_copied"), { error: !copied });
  };
  return button(kind, say("page_cases.copy"), copy);
}

/** A reply that was answered. `redraw` asks again; without it, the part keeps itself up to date. */
export function replyPart(query, reply, redraw, ...actions) {
  const [answer, privacy] = [h("p.text.answer", reply.answer || reply.matched), h("div.stack")];
  const marks = markButtons(query, reply.case_id, redraw);

  async function showDetails() {
    const { id, answer: stored, masked, approved, mark } = await api("cases/details", { id: reply.case_id, query });
    showMark(marks, mark);
    if (stored === masked) return;
    const message = approved ? say("page_cases.masked_again") : say("page_cases.approved");
    const toggle = () => change("cases/approve", { id, approved: !approved }, message, showDetails);
    fill(answer, approved ? stored : masked);
    fill(privacy, approved
      ? h("div.notice.row", h("span.grow", say("page_cases.given_as_it_is")), button("", say("page_cases.mask_again"), toggle))
      : h("details.notice", h("summary", say("page_cases.was_masked")),
        h("div.stack", h("p.text", stored), h("div.row", h("span.soft.grow", say("page_cases.approve_hint")), button("", say("page_cases.approve"), toggle)))));
  }

  showDetails();
  return h("section.card.stack", { id: "reply" }, h("h2", say("page_cases.stored_answer")), answer, privacy,
    h("p.soft.text", say("page_cases.taken_from", { id: reply.case_id, text: reply.matched })),
    h("div.row", copyButton(() => answer.textContent), h("span.row.at-end", marks, actions)));
}
