// A place on the page for one kind of job, which finds the job again after a reload.
import { api } from "./api.js";
import { fill, h } from "./dom.js";
import { followJob, isUnderWay, problemPart } from "./jobs.js";

/** `done` gets each job that succeeds while it is watched. `start` and `resume` return once the job has ended. */
export function jobSlot(kind, title, done) {
  const box = h("div.stack");
  let watched;

  async function follow(started) {
    watched = started.id;
    const job = await followJob(started, box, title);
    watched = null;
    if (job.state === "done") await done(job);
    return job;
  }

  /** `earlier` gets the latest job if that succeeded before the page was opened. */
  async function resume(earlier = () => {}) {
    const [latest] = await api(`jobs?kind=${kind}`);
    if (!latest || watched) return;
    if (isUnderWay(latest)) await follow(latest);
    else if (latest.state === "failed") fill(box, h("section.card", h("b", title), problemPart(latest)));
    else if (latest.state === "done") earlier(latest);
  }

  /** For `tablePicker`, which keeps the user's choices on screen under an error. */
  async function startOrThrow(path, body) {
    const job = await follow(await api(path, body));
    if (job.state === "done") return job;
    fill(box);
    throw new Error(problemPart(job).textContent);
  }

  return { box, resume, startOrThrow, start: async (path, body = {}) => follow(await api(path, body)) };
}
