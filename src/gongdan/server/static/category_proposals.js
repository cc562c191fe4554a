// Subjects that no category seems to fit.
import { api, desk, isAdmin } from "./api.js";
import { button, fill, h } from "./dom.js";
import { followJob } from "./jobs.js";
import { slots } from "./slots.js";
import { ticketsLink } from "./ticket_list.js";
import { say } from "./words.js";

async function look(now, box = h("div")) {
  await followJob(await api("categories/proposals/look", { now }), box, say("page_categories.looking"));
  return api("categories/proposals");
}

async function overviewNotice() {
  const [first, ...more] = desk.status.folder && isAdmin() ? await look(false) : [];
  return first && h("p.notice", say("page_categories.proposed_notice", { title: first.title, count: 1 + more.length }), " ", h("a", { href: "#categories" }, say("page.view_categories")));
}

/** `add` opens the dialog for a new category, and calls back once that is saved. */
export function proposalsCard(add) {
  const [list, progress] = [h("div.stack"), h("div.stack")];
  slots.overview.push(overviewNotice);

  function item(proposal) {
    const { number, title, words, examples, ids, unfamiliar, corrected } = proposal;
    const settle = () => api(`categories/proposals/${number}/settle`, {}).then(() => api("categories/proposals")).then(draw);
    return h("div.item",
      h("div.row", h("b.grow", title), h("a", { href: ticketsLink(ids, title) }, say("page_categories.see_tickets")),
        button("", say("page_categories.take_up"), () => add({ name: words.slice(0, 2).join(""), description: words.join("，") }, settle)), button("quiet", say("page_categories.turn_down"), settle)),
      h("p", unfamiliar > 0 && [say("page_categories.unfamiliar", proposal), " "], corrected > 0 && say("page_categories.corrected", proposal)),
      examples.map((text) => h("p.soft.text", text)));
  }

  function draw(proposals) {
    const again = button("quiet", say("page_categories.look_again"), () => look(true, progress).then(draw));
    fill(list, proposals.length
      ? h("section.card", { id: "proposals" }, h("div.row", h("h2.grow", say("page_categories.proposals")), again), h("div", proposals.map(item)))
      : h("div.row.soft", say("page_categories.no_proposals"), again));
  }

  return { part: [list, progress], show: () => look(false).then(draw) };
}
