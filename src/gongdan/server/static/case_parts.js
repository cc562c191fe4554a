// What the views of cases show: a case, its marks, and a reply.
import { change, desk } from "./api.js";
import { button, fill, h, highlighted } from "./dom.js";
import { percent, say } from "./words.js";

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
      await change("marks", { query, case_id, right }, say("page_cases.marked_for_the_next"), release);
      pressed.ariaPressed = true;
    };
    return button("quiet", right ? say("page_cases.right") : say("page_cases.wrong"), press, { "aria-pressed": "false" });
  });
  return buttons;
}

export const replyPart = (query, reply) =>
  h("section.card.stack", { id: "reply" },
    h("h2", say("page_cases.stored_answer")),
    h("p.text.answer", reply.answer || reply.matched),
    h("div.row", h("span.soft.grow.text", `${reply.case_id} · ${reply.matched}`), markButtons(query, reply.case_id)));

