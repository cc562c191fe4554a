// What several views show: a decision, a case, a reply, and the list of categories.
import { change, desk } from "./api.js";
import { button, fill, h, highlighted, percent, say } from "./dom.js";

function whyReview({ reason, needs_review }) {
  const word = /^\[always review: (.*?)\]/.exec(reason)?.[1];
  if (word) return say(`Needs review: contains ${word}`, `需复核：含有“${word}”`);
  if (reason.startsWith("[")) return say("Needs review: unlike past tickets", "需复核：与历史工单差别大");
  return needs_review ? say("Needs review: not sure enough", "需复核：把握不足") : say("Can be routed", "可直接分派");
}

export function decisionPart(text, decision) {
  const verdict = h(decision.needs_review ? "span.tag.warn" : "span.tag.good", whyReview(decision));
  const confidence = say("Confidence", "置信度");
  return [
    h("div.row", h("span.figure.grow", decision.predicted ?? "—"), verdict),
    h("div.row", h("span.soft", confidence), h("progress.grow", { value: decision.confidence, "aria-label": confidence }), h("b", percent(decision.confidence))),
    h("p.text.large", highlighted(text, decision.phrases)),
  ];
}

export function casePart(found, ...actions) {
  const fields = Object.entries(found.fields).map(([name, value]) => h("span.tag", `${name}: ${value.slice(0, 40)}`));
  return h("article.item",
    h("p.text", highlighted(found.text, found.phrases)),
    found.answer && h("p.text.answer", found.answer),
    h("div.row", h("span.soft", found.id), fields, h("span.grow"), actions));
}

export function markButtons(query, case_id) {
  const buttons = [true, false].map((right) => {
    const press = async (event) => {
      const pressed = event.currentTarget;
      const release = () => buttons.forEach((one) => (one.ariaPressed = false));
      await change("marks", { query, case_id, right }, say("Marked for the next fit", "已标记，下次拟合时生效"), release);
      pressed.ariaPressed = true;
    };
    return button("quiet", right ? say("✓ Right", "✓ 有用") : say("✗ Wrong", "✗ 不对"), press, { "aria-pressed": "false" });
  });
  return buttons;
}

export const replyPart = (query, reply) =>
  h("section.card.stack", { id: "reply" },
    h("h2", say("Stored answer", "已有答复")),
    h("p.text.answer", reply.answer || reply.matched),
    h("div.row", h("span.soft.grow.text", `${reply.case_id} · ${reply.matched}`), markButtons(query, reply.case_id)));

export function correct(text, label, predicted, redraw) {
  const done = label === predicted ? say("Confirmed: ", "已确认：") : say("Corrected to: ", "已更正为：");
  return change("corrections", { text, label, predicted: predicted ?? "" }, done + label, redraw);
}

/** The predicted category is first, so Enter alone confirms it. */
export function categoryPicker(predicted, choose) {
  const all = [...desk.status.categories].sort((a, b) => (b === predicted) - (a === predicted));
  const list = h("div", { role: "listbox", id: "categories" });
  let shown, place;
  const select = (next) => {
    place = (next + shown.length) % shown.length;
    [...list.children].forEach((option, at) => (option.ariaSelected = at === place));
    list.children[place]?.scrollIntoView({ block: "nearest" });
    input.setAttribute("aria-activedescendant", `category-${place}`);
  };
  const oninput = () => {
    shown = all.filter((name) => name.toLowerCase().includes(input.value.trim().toLowerCase()));
    fill(list, shown.map((name, at) => h("div", { role: "option", id: `category-${at}`, onclick: () => choose(name) }, name)));
    select(0);
  };
  const onkeydown = (event) => {
    // Enter also ends a pinyin composition, and a held key must not confirm unread tickets.
    if (event.isComposing || event.keyCode === 229) return;
    if (event.key === "ArrowDown" || event.key === "ArrowUp") select(place + (event.key === "ArrowUp" ? -1 : 1));
    else if (event.key === "Enter") shown.length && !event.repeat && choose(shown[place]);
    else return;
    event.preventDefault();
  };
  const placeholder = say("Type to find a category", "输入文字筛选类别");
  const input = h("input", { type: "search", role: "combobox", "aria-controls": "categories", "aria-expanded": "true", "aria-label": placeholder, placeholder, oninput, onkeydown });
  oninput();
  return [input, list];
}
