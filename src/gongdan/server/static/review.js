// The review queue, worked through by keyboard.
import { api, change, desk, download } from "./api.js";
import { button, count, fill, h, heading, latestOnly, say } from "./dom.js";
import { categoryPicker, correct, decisionPart } from "./parts.js";

export function reviewView() {
  const body = h("div.stack");
  const undos = [];
  let offset = 0;
  let busy = false;
  let ticket;

  const show = latestOnly(async () => {
    const page = await api(`review?offset=${offset}&limit=1`);
    if (page.items.length || !offset) return page;
    offset = 0;
    return api("review?limit=1");
  }, draw);

  // One key, one ticket: a second press before the next is drawn must not decide it unseen.
  async function act(action) {
    if (busy) return;
    busy = true;
    try {
      undos.push(await action());
    } finally {
      busy = false;
    }
  }

  const skip = () => act(async () => { offset += 1; await show(); });
  const dismiss = () => ticket && act(() => change("review/dismiss", { text: ticket.text }, say("Dismissed", "已忽略"), show));
  const undo = () => act(async () => {
    while (undos.length && !undos.at(-1)) undos.pop();
    await undos.pop()?.();
  });

  function draw({ total, items }) {
    [ticket] = items;
    if (!ticket) return fill(body, h("p.card.empty", say("Nothing is waiting for review.", "没有等待复核的工单。")));
    const { text, predicted } = ticket;
    const picker = categoryPicker(predicted, (label) => act(() => correct(text, label, predicted, show)));
    fill(body, h("div.columns",
      h("section.card.stack", { id: "ticket" }, h("h2", `${count(offset + 1)} / ${count(total)}`), decisionPart(text, ticket),
        h("div.row", button("", say("Skip", "跳过"), skip), button("", say("Dismiss", "忽略"), dismiss))),
      h("section.card.stack", h("h2", say("The right category", "正确的类别")), picker)));
    picker[0].focus();
  }

  document.addEventListener("keydown", (event) => {
    if (!body.isConnected || event.isComposing || event.target.value) return;
    const action = { ArrowRight: skip, Delete: !event.repeat && dismiss, z: (event.ctrlKey || event.metaKey) && undo }[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  });

  const key = (name, meaning) => h("span", h("kbd", name), ` ${meaning}　`);
  const exported = button("quiet", say("Export corrections", "导出复核结果"), () => download("corrections/export", "corrections.xlsx"));
  const page = [
    heading(say("Review", "人工复核"), say("The next training learns from every decision.", "确认和更正都会用于下一次训练。")),
    body,
    h("div.row.soft", key("Enter", say("confirm", "确认")), key("↑ ↓", say("choose", "选择")), key("→", say("skip", "跳过")),
      key("Delete", say("dismiss", "忽略")), key("Ctrl + Z", say("undo", "撤销")), h("span.grow"), exported),
  ];
  return { page, enter: show, badge: () => desk.status.review };
}
