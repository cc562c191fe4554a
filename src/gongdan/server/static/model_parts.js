// What training found, in words for someone who knows no machine learning.
import { download } from "./api.js";
import { button, figure, h, table } from "./dom.js";
import { count, percent, say, when } from "./words.js";

const WEAK_SHOWN = 8;

export const modelName = (model) => say(model.taken_over ? "page_models.taken_over_name" : "page_models.name", model);
export const shareOrDash = (share) => (share === null || share === undefined ? "—" : percent(share));
export const methodName = (method) => (["fast", "accurate"].includes(method) ? say(`page_models.method_${method}`) : method);

function verdict(model) {
  if (model.accuracy === null) return say("page_models.not_measured");
  if (!model.routed_share) return say("page_models.none_routed", model);
  const [routed, [low, high]] = [Math.round(100 * model.routed_share), model.precision_range];
  return say("page_models.verdict", { routed, reviewed: 100 - routed, precision: model.precision, low, high });
}

function weakPart({ weak }) {
  const row = ({ name, rows, recall, taken_for }) => [name, count(rows), percent(recall, 0), taken_for];
  const names = [say("page_models.category"), say("page_models.rows"), say("page_models.recall"), say("page_models.taken_for")];
  return weak.length > 0 && h("div", h("h2", say("page_models.weak", { count: weak.length })), table(names, weak.slice(0, WEAK_SHOWN).map(row)),
    weak.length > WEAK_SHOWN && h("a", { href: "#categories" }, say("page_models.all_categories")));
}

export function resultCard(model) {
  const report = () => download(`models/${model.number}/report`, say("page_models.report_file", model));
  return h("section.card.stack", { id: "result" },
    h("div.row", h("b.grow", say("page_models.in_use", { name: modelName(model), time: when(model.time) })), model.has_report && button("", say("page_models.report"), report)),
    h("p.verdict", verdict(model)),
    h("div.row", figure(percent(model.routed_share), say("page_models.routed_share")), figure(shareOrDash(model.precision), say("page_models.precision")),
      figure(shareOrDash(model.accuracy), say("page_models.accuracy")), figure(count(model.rows), say("page_models.learned", model))),
    model.accuracy !== null && h("p.soft", say(model.measured_on === "latest" ? "page_models.on_latest" : "page_models.on_random", model)),
    model.stray_share >= 0.02 && h("p.notice", say("page_models.stray", model)),
    weakPart(model),
    h("div", h("h2", say("page_models.next")), h("ul", model.advice.map((line) => h("li", line)))),
    h("details", h("summary.soft", say("page_models.details")), model.details.map((line) => h("p.soft.text", line))));
}

/** `actions` are the buttons that choose between the two. */
export function comparisonCard(newer, older, actions) {
  const { against } = newer;
  const line = (label, value) => [label, value(older), value(newer)];
  const heads = ["", ...[older, newer].map((model) => [modelName(model), " ", model.serving && h("span.tag.good", say("page_models.serving"))])];
  const rows = [
    against?.rows > 0 && [h("b", say("page_models.same_tickets", against)), h("b", percent(against.old.accuracy)), h("b", percent(against.new.accuracy))],
    line(say("page_models.rows"), (model) => count(model.rows)),
    line(say("page_models.categories"), (model) => count(model.categories)),
    line(say("page_models.asked"), (model) => percent(model.asked_precision, 0)),
    line(say("page_models.routed_share"), (model) => percent(model.routed_share)),
    line(say("page_models.precision"), (model) => shareOrDash(model.precision)),
  ];
  const caveat = !against?.rows ? "page_models.not_comparable" : against.rows < 30 ? "page_models.few_compared" : "page_models.fair";
  return h("section.card.stack", { id: "comparison" }, h("h2", say("page_models.comparison")),
    !newer.serving && newer.held_back && h("p.notice", { role: "alert" }, say("page_models.held_back", { name: modelName(newer), reason: newer.held_back })),
    table(heads, rows.filter(Boolean)), h("p.soft", say(caveat), " ", against?.rows > 0 && newer.decisions > 0 && say("page_models.hard_ones")), h("div.row", actions));
}
