// The list of tickets, where a decision can be found and changed.
import { api } from "./api.js";
import { decidedText, deciderText, decisionPicker, fieldTags, saveDecision, statusTag, ticketPath } from "./decision_parts.js";
import { button, drafted, fill, form, h, highlighted, oneAtATime, submit } from "./dom.js";
import { reviewLink, wantedIn } from "./ticket_filters.js";
import { say, when } from "./words.js";

const PAGE = 30;
const MOST_LINKED = 500;

/** The address of a list of just these tickets. */
export const ticketsLink = (ids, title) => reviewLink({ list: 1, title, ids: JSON.stringify(ids.slice(0, MOST_LINKED)) });

function ticketItem(ticket, words) {
  const [item, editor] = [h("article.item"), h("div.editor.stack")];
  const reload = async () => {
    [ticket = ticket] = (await api("ticket-list", { ids: [ticket.id] })).items;
    draw();
  };
  const save = oneAtATime((action, body, message) =>
    saveDecision(ticketPath(ticket, action), { ...body, expected: ticket.revision }, message, reload).finally(reload));

  function edit() {
    const choose = (label, second) => save("decision", { label, second }, decidedText(label, second, ticket.label));
    const { input, part } = decisionPicker(ticket, choose);
    const dismiss = ticket.status !== "dismissed" && button("", say("page_tickets.dismiss"), () => save("dismiss", {}, say("page_tickets.dismissed")));
    fill(editor, part, h("div.row", dismiss, button("", say("page.cancel"), () => fill(editor))));
    input.focus();
  }

  function draw() {
    const { text, label, second, department, second_department, status, decided_at, predicted, cause, time } = ticket;
    const named = (name, of) => name && (of ? `${name} → ${of}` : name);
    const category = [named(label, department), named(second, second_department)].filter(Boolean).join(" + ");
    const overruled = status === "decided" && predicted && predicted !== label && say("page_tickets.model_said", { category: predicted });
    const notes = [status === "waiting" && cause, decided_at && deciderText(ticket), overruled].filter(Boolean).join(" · ");
    fill(item,
      h("div.row", statusTag(ticket), status === "waiting" ? category && say("page_tickets.suggested", { category }) : h("b", category), h("span.soft.grow", notes), h("span.soft", when(time)), button("quiet", say("page_tickets.change"), edit)),
      h("p.text.listed", text ? highlighted(text, words) : say("page_tickets.no_text")), fieldTags(ticket), fill(editor));
  }

  draw();
  return item;
}

export function ticketList() {
  const [items, total, foot] = [h("div", { id: "tickets" }), h("h2"), h("div.row")];
  const input = drafted("ticket search", h("input.grow", { maxlength: 100, "aria-label": say("page_tickets.search_hint"), placeholder: say("page_tickets.search_hint") }));
  const search = form("form.row", () => void restart(), input, submit(say("page_tickets.search")));
  let [values, turn] = [new URLSearchParams(), 0];

  /** One call searches one stretch of the tickets, so this asks until it has a page. */
  async function load(query, before) {
    const mine = ++turn;
    for (let found = 0; found < PAGE && before !== null; ) {
      const page = await api("ticket-list", { ...query, before, limit: PAGE });
      if (mine !== turn) return;
      if (before === undefined) fill(items);
      items.append(...page.items.map((ticket) => ticketItem(ticket, query.words?.split(/\s+/).filter(Boolean))));
      [found, before] = [found + page.items.length, page.next];
      fill(total, values.get("title") && `${values.get("title")} · `, say("page_tickets.found", { count: page.total ?? items.children.length }));
      fill(foot, h("span.soft", say("page_tickets.searching")));
    }
    fill(foot, before !== null && button("", say("page_tickets.more"), () => load(query, before)), !items.children.length && h("p.empty.grow", say("page_tickets.none_found")));
  }

  function restart() {
    search.hidden = values.has("ids");
    return load(values.has("ids") ? { ids: JSON.parse(values.get("ids")) } : { ...wantedIn(values), words: input.value.trim() });
  }

  const enter = (given) => {
    values = given;
    return restart();
  };
  return { part: h("div.stack", search, h("section.card", total, items, foot)), enter, leave: () => turn++ };
}
