// A period's figures, what is new or rising in it, and its ranked issues.
import { button, drafted, figure, fill, h, table } from "./dom.js";
import { editButtons, editIssue } from "./issue_edits.js";
import { barChart, flagTag, hotspotsLink, spanText } from "./issue_parts.js";
import { reviewLink } from "./ticket_filters.js";
import { count, say } from "./words.js";

const AT_ONCE = 20;
const CATEGORIES_SHOWN = 8;

const signed = (number) => (number > 0 ? `+${count(number)}` : count(number));
const issueLink = ({ first, last }, { id, title }) => h("a.text", { href: hotspotsLink({ first, last, issue: id }) }, title);

function figuresCard(ranking, flagged) {
  const { tickets, previous, found, hidden, volume } = ranking;
  return h("section.card.stack", { id: "hot-figures" }, h("h2", spanText(ranking)),
    h("div.row", figure(count(tickets), say("page_hotspots.tickets")),
      previous && figure(signed(tickets - previous.tickets), say("page_hotspots.against", { when: spanText(previous) })),
      figure(count(found - hidden), say("page_hotspots.issues_found")), figure(count(flagged.length), say("page_hotspots.flagged"))),
    barChart(ranking, volume));
}

function flaggedCard(ranking, flagged) {
  const item = (issue) => h("div.item", h("div", flagTag(issue.burst), " ", issueLink(ranking, issue)), h("p.soft", issue.burst.reason));
  const compared = ranking.since < ranking.first || !ranking.previous;
  return h("section.card", { id: "hot-flagged" }, h("h2", say("page_hotspots.flagged")), h("div.issue-scroll", flagged.map(item)),
    !flagged.length && h("p.soft", compared ? say("page_hotspots.none_flagged") : say("page_hotspots.nothing_earlier")));
}

function categoriesCard({ categories, previous }) {
  const shown = categories.filter((one, at) => one.burst || (at < CATEGORIES_SHOWN && (one.tickets || one.previous)));
  const row = ({ name, tickets, previous: before, burst }) => [
    [name ? h("a.plain", { href: reviewLink({ list: 1, category: name }) }, name) : say("page_hotspots.no_category"), " ", flagTag(burst), burst && h("p.soft", burst.reason)],
    count(tickets), ...(previous ? [count(before), signed(tickets - before)] : [])];
  const names = [say("page_hotspots.category"), say("page_hotspots.now"), ...(previous ? [say("page_hotspots.before"), say("page_hotspots.change")] : [])];
  return shown.length > 0 && h("section.card", { id: "hot-categories" }, h("h2", say("page_hotspots.categories")), h("div.issue-scroll", table(names, shown.map(row))));
}

function issueFacts(issue) {
  const { id, reasons, first, since, previous, callers, repeat_callers, examples, burst } = issue;
  const facts = [say("page_hotspots.issue_number", { id }), spanText(issue), since < first && say("page_hotspots.since", { since }), previous !== null && say("page_hotspots.previous", { tickets: previous })];
  const named = callers.map((caller) => say("page_hotspots.caller", caller));
  return [
    h("p.soft", facts.filter(Boolean).join(" · ")), h("p.soft", reasons.join(" ")), burst && h("p.error", burst.reason),
    repeat_callers > 0 && h("p.soft.text", say("page_hotspots.repeat_callers", { count: repeat_callers, callers: named })),
    h("ul.issue-examples", { "aria-label": say("page_hotspots.typical") }, examples.map((text) => h("li.text", text))),
  ];
}

/** Gives the function that draws a ranking. What is ticked and unfolded outlasts a redraw. */
export function rankingParts(redraw) {
  const ticked = new Set();
  const [list, mergeBar] = [h("div", { id: "hot-issues" }), h("div.row.issue-bar")];
  const search = drafted("issue search", h("input", { type: "search", "aria-label": say("page_hotspots.find"), placeholder: say("page_hotspots.find"), oninput: () => drawList() }));
  let [ranking, most] = [{}, AT_ONCE];

  async function merge() {
    const issues = ranking.issues.map(({ id }) => id).filter((id) => ticked.has(id));
    await editIssue("merge", { issues }, say("page_hotspots.merged", { count: issues.length }), redraw);
    untick();
  }

  function untick() {
    ticked.clear();
    drawList();
  }

  function drawMergeBar() {
    mergeBar.hidden = !ticked.size;
    fill(mergeBar, h("span.grow", say("page_hotspots.ticked_issues", { count: ticked.size })),
      button("primary", say("page_hotspots.merge"), merge, { disabled: ticked.size < 2 }), button("", say("page.cancel"), untick));
  }

  function issueItem(issue) {
    const { id, title, people, tickets, series, burst } = issue;
    const onchange = ({ target }) => drawMergeBar(target.checked ? ticked.add(id) : ticked.delete(id));
    const box = h("input", { type: "checkbox", checked: ticked.has(id), "aria-label": say("page_hotspots.tick_issue", { title }), onchange });
    return h("article.issue", h("label.check", box, h("b.issue-rank", ranking.issues.indexOf(issue) + 1)),
      h("div.issue-text", h("h3", issueLink(ranking, issue), " ", flagTag(burst)), issueFacts(issue),
        h("div.row", issueLink(ranking, { id, title: say("page_hotspots.see_tickets", { tickets }) }), editButtons(issue, redraw))),
      h("div.issue-text", h("div.row", ranking.by_people && figure(count(people), say("page_hotspots.people")), figure(count(tickets), say("page_hotspots.tickets"))), barChart(ranking, series)));
  }

  function drawList() {
    const typed = search.value.trim().toLowerCase();
    const found = ranking.issues.filter(({ title, examples }) => [title, ...examples].some((text) => text.toLowerCase().includes(typed)));
    const unlisted = ranking.found - ranking.hidden - ranking.issues.length;
    fill(list, found.slice(0, most).map(issueItem), !found.length && h("p.empty", typed ? say("page_hotspots.none_found") : say("page_hotspots.no_issues")),
      found.length > most ? button("", say("page_hotspots.more"), () => drawList((most += AT_ONCE))) : unlisted > 0 && h("p.soft", say("page_hotspots.unlisted", { count: unlisted })));
    drawMergeBar();
  }

  return (given) => {
    if (spanText(given) !== spanText(ranking)) most = AT_ONCE;
    ranking = given;
    for (const id of ticked) if (!ranking.issues.some((issue) => issue.id === id)) ticked.delete(id);
    drawList();
    const flagged = ranking.issues.filter(({ burst }) => burst).sort((a, b) => a.burst.p_value - b.burst.p_value);
    const hint = [say("page_hotspots.ranking_hint"), ranking.hidden > 0 && say("page_hotspots.hidden_count", { count: ranking.hidden })];
    return [
      figuresCard(ranking, flagged), h("div.columns", flaggedCard(ranking, flagged), categoriesCard(ranking)),
      h("section.card.stack", h("div.row", h("div.grow", h("h2", say("page_hotspots.ranking")), h("p.soft", hint.filter(Boolean).join(" "))), search), list, mergeBar),
    ];
  };
}
