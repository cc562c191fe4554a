// Hot issues: a period's ranking and its report, or one issue's tickets.
import { api, download } from "../api.js";
import { button, fill, h, heading } from "../dom.js";
import { editList } from "../issue_edits.js";
import { burstNotices, joinedIssue } from "../issue_notices.js";
import { hotspotsLink, spanText } from "../issue_parts.js";
import { periodPicker, spanIn } from "../issue_periods.js";
import { rankingParts } from "../issue_ranking.js";
import { issueScreen } from "../issue_tickets.js";
import { jobSlot } from "../job_slot.js";
import { followJob } from "../jobs.js";
import { slots } from "../slots.js";
import { say } from "../words.js";

function noTickets({ all, default: usual }) {
  if (!all) return h("p.card.empty", say("page_hotspots.no_tickets_at_all"), " ", h("a", { href: "#batches" }, say("page.view_batches")));
  return h("p.card.empty", say("page_hotspots.no_tickets", { when: spanText(all) }), " ", h("a", { href: hotspotsLink(usual) }, say("page_hotspots.see_latest")));
}

export default function hotspotsView() {
  const [screen, picker, downloads, running, body] = [h("div.stack"), h("div.stack.grow"), h("div.row"), h("div.stack"), h("div.stack")];
  const reports = jobSlot("hotspot_report", say("page_hotspots.writing"), (job) => download(`jobs/${job.id}/file`, job.result.name));
  const [issue, edits, partsOf] = [issueScreen(), editList(refresh), rankingParts(refresh)];
  let [span, periods, turn] = [null, null, 0];

  function draw(ranking) {
    const write = (format) => () => reports.start("hotspots/report", { ...span, format });
    fill(downloads, ranking.tickets !== 0 && [button("primary", say("page_hotspots.download_report"), write("html")), button("", say("page_hotspots.download_tables"), write("xlsx"))]);
    fill(body, ranking.state !== "missing" && (ranking.tickets ? partsOf(ranking) : noTickets(periods)));
  }

  /** Draws what is kept at once, and again after a run if that was out of date. */
  async function refresh(asked = false, runs = 0) {
    const mine = ++turn;
    const [ranking] = await Promise.all([api(`hotspots?${new URLSearchParams(span)}`), edits.show()]);
    if (mine !== turn) return;
    draw(ranking);
    fill(running);
    if (ranking.state === "current") return;
    // On a busy desk a result is never quite current, so one run must do.
    if (runs > 1 || (ranking.state !== "missing" && (runs || (ranking.state === "outdated_large" && !asked)))) {
      return fill(running, h("p.notice", say("page_hotspots.outdated"), " ", button("quiet", say("page_hotspots.update"), () => refresh(true))));
    }
    const job = await followJob(await api("hotspots", span), running.appendChild(h("div.stack")), say("page_hotspots.updating"));
    if (mine === turn && job.state === "done") await refresh(false, runs + 1);
  }

  async function enter(values) {
    const mine = ++turn;
    const [found, shown] = [await api("hotspots/periods"), span];
    if (mine !== turn) return;
    [periods, span] = [found, spanIn(values, found)];
    if (values.has("issue")) return fill(screen, issue.box) && issue.open(values, span);
    if (!shown || spanText(shown) !== spanText(span)) [body, running, downloads].forEach((box) => fill(box));
    fill(picker, periodPicker(span, periods));
    fill(screen, h("section.card.row", picker, downloads), reports.box, running, body, edits.box);
    await Promise.all([refresh(), reports.resume()]);
  }

  slots.overview.push(burstNotices);
  slots.ticket.push(joinedIssue);
  return { page: [heading(say("page.view_hotspots"), say("page_hotspots.hint")), screen], enter, leave: () => turn++ };
}
