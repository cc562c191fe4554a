// The frame: which views this desk can offer now, and moving between them.
// A view is a function that gives { page, enter, leave, badge }; all but `page` may be left out.
import { desk, isAdmin, refreshStatus, signOut } from "./api.js";
import { button, fill, h, toast } from "./dom.js";
import { count, language, loadWords, say } from "./words.js";

const SECONDS_TO_RETRY = 2;
const SECONDS_BETWEEN_CHECKS = 10;

const classifies = () => desk.status.categories !== null;
const searches = () => desk.status.cases !== null;
const managesFolder = () => desk.status.folder && isAdmin();
const GROUPS = [
  { overview: classifies, ticket: () => classifies() || (searches() && (!desk.status.folder || desk.status.cases > 0)), batches: classifies, review: classifies, hotspots: classifies },
  { cases: searches, questions: searches, history: () => classifies() || searches() },
  { models: managesFolder, labelling: () => desk.status.folder, categories: () => managesFolder() && classifies(), upkeep: managesFolder, accounts: () => isAdmin() && (classifies() || searches()) },
];

const offered = () => GROUPS.map((group) => Object.keys(group).filter((name) => group[name]())).filter((names) => names.length);
const views = {};
let shown;

async function connect() {
  try {
    await loadWords();
    await refreshStatus();
  } catch {
    document.getElementById("unreachable").hidden = false;
    await new Promise((wake) => setTimeout(wake, 1000 * SECONDS_TO_RETRY));
    await connect();
  }
}

function wanted() {
  const names = offered().flat();
  const first = managesFolder() && !classifies() ? "models" : names[0];
  return names.find((name) => `#${name}` === location.hash.split("?")[0]) ?? first;
}

function drawFrame() {
  const link = (name) => {
    const waiting = views[name].badge?.() ?? 0;
    return h("a", { href: `#${name}`, "aria-current": name === shown && "page" }, say(`page.view_${name}`), waiting > 0 && h("span.tag.warn", count(waiting)));
  };
  const { name, signed_in } = desk.status.caller;
  const switchLanguage = () => {
    localStorage.setItem("language", language === "zh" ? "en" : "zh");
    location.reload();
  };
  redraw("nav", offered().map((names, at) => [at > 0 && h("hr"), names.map(link)]));
  redraw("aside footer",
    signed_in && [button("quiet", name, views.accounts.changePassword, { title: say("page_accounts.change_password") }), button("quiet", say("page_accounts.sign_out"), signOut)],
    button("quiet", say("page.other_language"), switchLanguage));
}

/** Only if something has changed, or a click that is under way would miss. */
function redraw(selector, ...children) {
  const [element, fresh] = [document.querySelector(selector), h("div", children)];
  if (fresh.innerHTML !== element.innerHTML) fill(element, [...fresh.childNodes]);
}

function enter() {
  views[shown]?.leave?.();
  shown = wanted();
  const untrained = desk.status.folder && !classifies() && !isAdmin() && shown !== "labelling" && !desk.status.cases;
  fill(document.querySelector("main"), h("div.stack", untrained && h("p.notice", say("page.not_trained")), views[shown]?.page ?? h("p.card.empty", say("page.only_pairs"))));
  drawFrame();
  // A link may carry values, as in #review?batch=3.
  views[shown]?.enter?.(new URLSearchParams(location.hash.split("?")[1]));
}

window.addEventListener("unhandledrejection", (event) => {
  toast(event.reason.message, { error: true });
  if (event.reason.status !== undefined) event.preventDefault(); // a refusal is no fault of the page's
});
document.documentElement.lang = language;
await connect();
await Promise.all(GROUPS.flatMap(Object.keys).map(async (name) => (views[name] = (await import(`./views/${name}.js`)).default())));
desk.onchange = () => (offered().flat().includes(shown) ? drawFrame() : enter());
window.addEventListener("hashchange", enter);
setInterval(() => document.hidden || refreshStatus().catch(() => {}), 1000 * SECONDS_BETWEEN_CHECKS);
enter();
