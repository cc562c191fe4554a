// Starting with no labels, and splitting a category: labelling the tickets that teach most.
import { api, desk, isAdmin, refreshStatus } from "../api.js";
import { button, fill, h, heading, latestOnly, openDialog } from "../dom.js";
import { jobSlot } from "../job_slot.js";
import { labellingRound } from "../labelling_round.js";
import { namesCard, pileCard } from "../labelling_start.js";
import { say } from "../words.js";

const PILE = 0;

export default function labellingView() {
  const body = h("div.stack");
  let wanted = null;
  const show = latestOnly(() => api("labelling"), draw);
  const [names, pile, round] = [namesCard(show), pileCard(show), labellingRound()];
  const trainer = jobSlot("training", say("page_models.training"), async () => {
    await refreshStatus();
    if (body.isConnected) location.hash = "#models";
  });

  function splitActions({ number, splits: name }) {
    const giveUp = () => openDialog(say("page_labelling.give_up_named", { name }), () => api(`models/history/${number}/withdraw`, {}).then(show),
      say("page_labelling.give_up"), h("p", say("page_labelling.give_up_hint")));
    return [h("p.soft", say("page_labelling.finish_hint", { name })),
      h("div.row", button("primary", say("page_labelling.finish"), () => trainer.start(`labelling/splits/${number}/finish`)), button("", say("page_labelling.give_up"), giveUp))];
  }

  const pileActions = () => h("div.row", button("primary", say("page_labelling.train"), () => trainer.start("models/train")), h("span.soft", say("page_labelling.train_hint")));

  function tabs(rounds, current) {
    const name = ({ splits }) => (splits ? say("page_labelling.splitting", { name: splits }) : say("page_labelling.the_pile"));
    const tab = (one) => button("", name(one), () => (location.hash = `#labelling?round=${one.number}`), { "aria-pressed": String(one === current) });
    return rounds.some((one) => one.splits) && h("div.row", rounds.map(tab));
  }

  function draw(state) {
    const untrained = desk.status.categories === null;
    const ready = state.pile > 0 && (!untrained || state.categories.length > 1);
    const rounds = [...state.splits, ...(ready ? [{ number: PILE }] : [])];
    const current = rounds.find((one) => one.number === wanted) ?? rounds[0];
    names.draw(state.categories);
    pile.draw(state.pile, untrained && !current);
    const setup = isAdmin() && [untrained && names.card, pile.card];
    if (!current) return fill(body, setup || h("p.card.empty", say("page_labelling.nothing")));
    const actions = isAdmin() ? (current.splits ? splitActions(current) : pileActions()) : h("p.soft", say("page_labelling.admin_trains"));
    fill(body, tabs(rounds, current), round.work, h("section.card.stack", { id: "standing" }, round.figures, actions, trainer.box),
      setup && !current.splits && h("details", h("summary.soft", say(untrained ? "page_labelling.change_start" : "page_labelling.more_pile")), h("div.stack", setup)));
    round.open(current.number);
  }

  function enter(values) {
    wanted = values.has("round") ? Number(values.get("round")) : null;
    return show();
  }

  return { page: [heading(say("page.view_labelling"), say("page_labelling.hint")), body], enter };
}
