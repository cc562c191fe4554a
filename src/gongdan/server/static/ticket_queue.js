// The queue, worked through by keyboard. The server lends each window one ticket at a time.
import { api, desk, refreshStatus } from "./api.js";
import { decidedText, decisionPicker, fieldTags, saveDecision, suggestionPart, ticketPath } from "./decision_parts.js";
import { button, dropDrafts, fill, h, isComposing, latestOnly, oneAtATime } from "./dom.js";
import { wantedIn } from "./ticket_filters.js";
import { say } from "./words.js";

const SECONDS_BETWEEN_LOOKS = 10;
const SECONDS_UNTIL_IDLE = 300; // then the ticket is let go, so that a lunch break holds up no emergency
const CHECK_EVERY = 5; // or a queue that never empties would leave the random checks undone
const MOST_SKIPPED = 500;

// It is stored only across a reload, so a duplicated tab gets its own.
const holder = sessionStorage.getItem("holder") ?? crypto.getRandomValues(new Uint32Array(3)).join("-");
sessionStorage.removeItem("holder");
addEventListener("pagehide", () => sessionStorage.setItem("holder", holder));

/** A name that only this window has. */
export const windowName = () => holder;

/** The ticket that was on screen before a reload, once. */
function leftOnScreen() {
  const id = sessionStorage.getItem("on screen");
  sessionStorage.removeItem("on screen");
  return id;
}

function keysHint() {
  const keys = { Enter: "confirm", "↑ ↓": "choose", "→": "skip", Delete: "dismiss" };
  const hint = (key, meaning) => h("span", h("kbd", key), ` ${meaning}　`);
  return h("div.row.soft", Object.entries(keys).map(([key, name]) => hint(key, say(`page_tickets.${name}`))), hint("Ctrl + Z", say("page.undo")));
}

export function ticketQueue() {
  const [body, undos] = [h("div.stack"), []];
  let [wanted, skipped, done, active] = [{}, [], 0, Date.now()];
  let ticket, looking;

  const show = latestOnly(async (again) => {
    const next = await api("review/next", { ...wanted, holder, skipped, again, check_first: done % CHECK_EVERY === CHECK_EVERY - 1 });
    // A category may have been added or renamed since the page last asked.
    if ([next.ticket?.label, next.ticket?.second].some((name) => name && !desk.status.categories.includes(name))) await refreshStatus();
    return next;
  }, draw);
  // One key, one ticket: a second press before the next is drawn must not decide it unseen.
  const act = oneAtATime((action) => action());

  const save = (path, given, message) => act(async () => {
    const { id } = ticket;
    const putBack = () => {
      if (undos.includes(undoIt)) undos.splice(undos.indexOf(undoIt), 1);
      return body.isConnected && show(id);
    };
    const undoIt = await saveDecision(path, given, message, putBack).catch(async (error) => {
      if (error.status === 409 || error.status === 404) await show(); // somebody else has settled it
      throw error;
    });
    if (undoIt) undos.push(undoIt);
    dropDrafts("review");
    done += 1;
    await show();
  });
  const decide = (label, second) => save(ticketPath(ticket, "decision"), { label, second, expected: ticket.revision }, decidedText(label, second, ticket.label));
  const dismiss = () => ticket && save(ticketPath(ticket, "dismiss"), { expected: ticket.revision }, say("page_tickets.dismissed"));
  const dismissAll = () => save("review/dismiss", { text: ticket.text }, say("page_tickets.dismissed"));
  const undo = () => act(() => undos.pop()?.());
  const skip = () => ticket && act(() => {
    skipped = [...skipped, ticket.id].slice(-MOST_SKIPPED);
    return show();
  });

  function draw({ ticket: next, waiting, waiting_texts, danger, checking, repeats }) {
    if (!next && skipped.length) {
      skipped = [];
      return show();
    }
    ticket = next;
    if (!ticket) return fill(body, h("p.card.empty", waiting + checking ? say("page_tickets.all_taken") : say("page_tickets.nothing_waits")));
    const { input, part } = decisionPicker(ticket, decide, `review ${ticket.id}`);
    const fewer = waiting_texts < waiting && !Object.values(wanted).some(Boolean); // texts are counted over the whole queue
    const left = [fewer ? say("page_tickets.left_texts", { count: waiting, texts: waiting_texts }) : say("page_tickets.left", { count: waiting }),
      danger && say("page_tickets.left_danger", { count: danger }), checking && say("page_tickets.left_checks", { count: checking })];
    fill(body, h("div.columns.review",
      h("section.card.stack", { id: "ticket" }, h("h2", left.filter(Boolean).join(" · ")),
        suggestionPart(ticket, ticket.checking ? say("page_tickets.is_check") : ticket.cause), fieldTags(ticket),
        repeats > 0 && h("p.soft", say("page_tickets.repeats_follow", { count: repeats })),
        h("div.row", button("", say("page_tickets.skip"), skip), button("", say("page_tickets.dismiss"), dismiss),
          repeats > 0 && button("", say("page_tickets.dismiss_all", { count: repeats + 1 }), dismissAll))),
      h("section.card.stack", h("h2", say("page_tickets.right_category")), part)));
    input.focus();
  }

  /** Keeps the ticket while somebody is here, and looks for a new one when there is none. */
  async function look() {
    if (!ticket) return document.hidden || act(show);
    if (Date.now() - active > 1000 * SECONDS_UNTIL_IDLE) return;
    const { id } = ticket;
    if (!(await api("review/keep", { holder })).held && ticket?.id === id) await act(() => show(id));
  }

  /** After a click on the ticket's text, the keys still reach the list of categories. */
  function takesOver(event) {
    const [input, { key, repeat }] = [body.querySelector("[role=combobox]"), event];
    if (!input || event.ctrlKey || event.metaKey || event.altKey) return false;
    const steers = ["Enter", "ArrowUp", "ArrowDown"].includes(key);
    if (steers || key.length === 1) input.focus();
    if (!steers) return false;
    event.preventDefault();
    input.dispatchEvent(new KeyboardEvent("keydown", { key, repeat }));
    return true;
  }

  addEventListener("pagehide", () => ticket && body.isConnected && sessionStorage.setItem("on screen", ticket.id));
  document.addEventListener("pointermove", () => (active = Date.now()));
  document.addEventListener("keydown", (event) => {
    active = Date.now();
    const elsewhere = event.target.value || event.target.closest("select, dialog");
    if (!body.isConnected || isComposing(event) || elsewhere) return;
    if (event.target === document.body && takesOver(event)) return;
    const action = { ArrowRight: skip, Delete: dismiss, z: (event.ctrlKey || event.metaKey) && !event.shiftKey && undo }[event.key.replace("Z", "z")];
    if (!action) return;
    event.preventDefault();
    if (!event.repeat) action();
  });

  function enter(values) {
    [wanted, skipped, ticket] = [wantedIn(values), [], null];
    fill(body);
    looking = setInterval(() => look().catch(() => {}), 1000 * SECONDS_BETWEEN_LOOKS);
    return show(leftOnScreen());
  }

  /** A queue that is about to be entered again asks for a ticket, which gives up the old one. */
  function leave() {
    clearInterval(looking);
    setTimeout(() => body.isConnected || api("review/release", { holder }).catch(() => {}));
  }

  return { part: h("div.stack", body, keysHint()), enter, leave };
}
