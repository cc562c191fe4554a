// From a table of past tickets to a trained model, and back to an earlier one.
import { api, refreshStatus } from "../api.js";
import { button, drafted, dropDrafts, fill, form, h, heading, labelled, latestOnly, openDialog, select, submit, table, toast } from "../dom.js";
import { jobSlot } from "../job_slot.js";
import { comparisonCard, methodName, modelName, resultCard, shareOrDash } from "../model_parts.js";
import { tablePicker } from "../table_picker.js";
import { count, percent, say, when } from "../words.js";

const PRECISIONS = [0.8, 0.85, 0.9, 0.95, 0.97, 0.98, 0.99];
const USUAL = { asked_precision: 0.95, method: "fast" };

export default function modelsView() {
  const [results, tables, training, earlier, body] = [1, 2, 3, 4, 5].map(() => h("div.stack"));
  const show = latestOnly(() => api("models"), draw);
  const changed = () => Promise.all([refreshStatus(), show()]);
  const trainer = jobSlot("training", say("page_models.training"), async ({ result }) => {
    dropDrafts("training");
    toast(say(result.held_back ? "page_models.trained_not_used" : "page_models.trained", result));
    await changed();
    scrollTo({ top: 0 });
  });
  const reader = jobSlot("history", say("page_models.adding"), async ({ result }) => {
    toast(say("page_models.added", result));
    await show();
  });
  const add = ({ upload, name, sheet, columns: { text, label, date } }) => reader.startOrThrow("models/history", { upload, name, sheet, text, label, date: date[0] });
  const picker = tablePicker({ roles: ["text", "label", "date"], required: ["text", "label"], label: say("page_models.add"), use: add, prompt: say("page_models.drop") });
  const [historyTitle, trainingTitle] = [h("h2"), h("h2")];
  const historyCard = h("section.card.stack", { id: "history" }, historyTitle, tables, picker, reader.box);
  const trainingCard = h("section.card.stack", { id: "training" }, trainingTitle, training, trainer.box);

  function useButton(model, label, kind = "") {
    return button(kind, label, async () => {
      await api(`models/${model.number}/use`, {});
      toast(say("page_models.now_using", { name: modelName(model) }));
      await changed();
    });
  }

  function tableRow({ number, name: file, splits, rows, labelled: known, categories, time, who }) {
    const name = splits ? say("page_labelling.splitting", { name: splits }) : file;
    const withdraw = () => openDialog(say("page_models.withdraw_named", { name }), () => api(`models/history/${number}/withdraw`, {}).then(show),
      say("page_models.withdraw"), h("p", say("page_models.withdraw_hint")));
    return [name, known < rows ? say("page_models.partly_labelled", { rows, labelled: known }) : count(rows), count(categories), `${when(time)} ${who}`, button("quiet", say("page_models.withdraw"), withdraw)];
  }

  function drawTables(history, serving) {
    const names = [say("page_models.table"), say("page_models.rows"), say("page_models.categories"), say("page_models.uploaded"), ""];
    fill(tables,
      history.length > 0 ? table(names, history.map(tableRow)) : h("p", say(serving?.taken_over ? "page_models.history_missing" : "page_models.history_hint")),
      !serving && !history.length && h("p", h("a", { href: "#labelling" }, say("page_models.no_labels"))));
  }

  function drawTraining({ history, decisions }, serving) {
    const { asked_precision: asked, method: used } = serving ?? USUAL;
    const precisions = [...new Set([...PRECISIONS, asked])].sort().map((share) => [String(share), percent(share, (1000 * share) % 10 ? 1 : 0)]);
    const precision = drafted("training precision", select(precisions, String(asked)));
    const method = drafted("training method", select([...new Set(["fast", "accurate", used])].map((name) => [name, methodName(name)]), used));
    const encoder = drafted("training encoder", h("input", { placeholder: say("page_models.encoder_usual") }));
    const slow = h("div.stack", h("p.soft", say("page_models.accurate_hint")), labelled(say("page_models.encoder"), encoder));
    (method.onchange = () => (slow.hidden = method.value !== "accurate"))();
    const start = () => trainer.start("models/train", { precision: Number(precision.value), method: method.value === used ? null : method.value, encoder: (!slow.hidden && encoder.value.trim()) || null });
    const rows = history.reduce((sum, one) => sum + one.rows, 0);
    fill(training, rows + decisions === 0 ? h("p.soft", say("page_models.upload_first")) : form("form.stack", start,
      h("p", say(serving ? "page_models.will_retrain" : "page_models.will_train", { rows, decisions })),
      h("div.row.fields", labelled(say("page_models.asked"), precision), labelled(say("page_models.method"), method), submit(say(serving ? "page_models.retrain" : "page_models.train"))),
      h("p.soft", say("page_models.precision_hint")), slow));
  }

  function comparison([latest, ...others]) {
    const older = others.find((model) => model.number === latest.trained_beside);
    if (!older) return null;
    return comparisonCard(latest, older, latest.serving ? useButton(older, say("page_models.go_back", { name: modelName(older) })) : useButton(latest, say("page_models.use_named", { name: modelName(latest) })));
  }

  function versionsCard(models) {
    const names = [say("page_models.version"), say("page_models.trained_at"), say("page_models.method"), say("page_models.rows"), say("page_models.routed_share"), say("page_models.precision"), ""];
    const row = (model) => [modelName(model), `${when(model.time)} ${model.who}`, methodName(model.method), count(model.rows), percent(model.routed_share), shareOrDash(model.precision),
      model.serving ? h("span.tag.good", say("page_models.serving")) : useButton(model, say("page_models.use"), "quiet")];
    return h("section.card.stack", { id: "versions" }, h("h2", say("page_models.versions")), table(names, models.map(row)), h("p.soft", say("page_models.versions_hint")));
  }

  function draw({ models, history, decisions }) {
    const state = { decisions, history: history.filter((one) => one.finished) };
    const serving = models.find((model) => model.serving);
    fill(historyTitle, say(serving ? "page_models.history" : "page_models.step_history"));
    fill(trainingTitle, say(serving ? "page_models.retrain" : "page_models.step_training"));
    drawTables(state.history, serving);
    drawTraining(state, serving);
    const cards = serving ? [resultCard(serving), comparison(models)] : [];
    fill(results, models[0]?.serving ? cards : cards.reverse());
    fill(earlier, models.length > 1 && versionsCard(models));
    const ready = serving && state.history.length > 0;
    const order = [results, ...(ready ? [trainingCard, historyCard] : [historyCard, trainingCard]), earlier];
    // Only if the order changes, since moving a card takes the cursor out of it.
    if (order.some((part, place) => body.children[place] !== part)) fill(body, order);
  }

  return { page: [heading(say("page.view_models"), say("page_models.hint")), body], enter: () => Promise.all([show(), trainer.resume(), reader.resume()]) };
}
