// The review queue, worked through by keyboard.
import { api, change, desk, download } from "../api.js";
import { button, fill, h, heading, latestOnly } from "../dom.js";
import { count, say } from "../words.js";
import { categoryPicker, correct, decisionPart } from "../decision_parts.js";

export default function reviewView() {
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
  const dismiss = () => ticket && act(() => change("review/dismiss", { text: ticket.text }, say("page_tickets.dismissed"), show));
  const undo = () => act(async () => {
    while (undos.length && !undos.at(-1)) undos.pop();
    await undos.pop()?.();
  });

  function draw({ total, items }) {
    [ticket] = items;
    if (!ticket) return fill(body, h("p.card.empty", say("page_tickets.nothing_is_waiting_for")));
    const { text, predicted } = ticket;
    const picker = categoryPicker(predicted, (label) => act(() => correct(text, label, predicted, show)));
    fill(body, h("div.columns",
      h("section.card.stack", { id: "ticket" }, h("h2", `${count(offset + 1)} / ${count(total)}`), decisionPart(text, ticket),
        h("div.row", button("", say("page_tickets.skip"), skip), button("", say("page_tickets.dismiss"), dismiss))),
      h("section.card.stack", h("h2", say("page_tickets.the_right_category")), picker)));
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
  const exported = button("quiet", say("page_tickets.export_corrections"), () => download("corrections/export", "corrections.xlsx"));
  const page = [
    heading(say("page_tickets.review"), say("page_tickets.the_next_training_learns")),
    body,
    h("div.row.soft", key("Enter", say("page_tickets.confirm_2")), key("↑ ↓", say("page_tickets.choose")), key("→", say("page_tickets.skip_2")),
      key("Delete", say("page_tickets.dismiss_2")), key("Ctrl + Z", say("page_tickets.undo")), h("span.grow"), exported),
  ];
  return { page, enter: show, badge: () => desk.status.review };
}
