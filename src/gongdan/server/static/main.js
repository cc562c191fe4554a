// The frame: which views this server can offer, and moving between them.
import { desk, refreshStatus } from "./api.js";
import { casesView } from "./cases.js";
import { count, fill, h, language, say, toast } from "./dom.js";
import { historyView } from "./history.js";
import { questionsView } from "./questions.js";
import { reviewView } from "./review.js";
import { sheetView } from "./sheet.js";
import { ticketView } from "./ticket.js";

window.addEventListener("unhandledrejection", (event) => toast(event.reason.message, { error: true }));
document.documentElement.lang = language;
fill(document.getElementById("language"), say("中文", "English")).addEventListener("click", () => {
  localStorage.setItem("language", say("zh", "en"));
  location.reload();
});

await refreshStatus().catch((error) => {
  toast(error.message, { error: true });
  throw error;
});
const [classifies, searches] = [desk.status.categories !== null, desk.status.cases !== null];
const views = [
  ["ticket", ticketView, classifies || searches],
  ["sheet", sheetView, classifies],
  ["review", reviewView, classifies],
  ["cases", casesView, searches],
  ["questions", questionsView, searches],
  ["history", historyView, classifies || searches],
].filter(([, , offered]) => offered).map(([name, build]) => ({ name, ...build() }));
const current = () => views.find((view) => `#${view.name}` === location.hash) ?? views[0];

for (const view of views) {
  view.waiting = h("span.tag.warn");
  view.link = h("a", { href: `#${view.name}` }, view.page[0].firstChild.textContent, view.waiting);
}
fill(document.querySelector("nav"), views.map((view) => view.link));

desk.onchange = () => {
  for (const view of views) {
    const waiting = view.badge?.() ?? 0;
    fill(view.waiting, count(waiting)).hidden = !waiting;
    view.link.ariaCurrent = view === current() ? "page" : null;
  }
};

function enter() {
  const nothing = h("p.card.empty", say("This server only matches pairs, through its API.", "本服务只通过接口提供问句匹配。"));
  fill(document.querySelector("main"), h("div.stack", current()?.page ?? nothing));
  desk.onchange();
  current()?.enter?.();
}
window.addEventListener("hashchange", enter);
setInterval(() => document.hidden || refreshStatus().catch(() => {}), 10_000);
enter();
