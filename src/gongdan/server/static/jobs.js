// Following a long job on the server, with a bar and a button to stop it.
import { api } from "./api.js";
import { button, fill, h } from "./dom.js";
import { say } from "./words.js";

export const isUnderWay = (job) => job.state === "waiting" || job.state === "running";

export const problemPart = (job) => h("p.error.text", { role: "alert" }, job.problem ?? say("page.job_cancelled"));

/** Draws the job's progress in `box` until it ends, and returns it then. If it was not done, the box says why. */
export async function followJob(job, box, title) {
  const [stage, bar] = [h("span.soft.grow"), h("progress")];
  fill(box, h("section.card.stack", h("div.row", h("b", title), stage, button("", say("page.stop"), () => api(`jobs/${job.id}/cancel`, {}))), bar));
  for (let pause = 100; isUnderWay(job); pause = Math.min(2 * pause, 600)) {
    fill(stage, job.progress.stage ?? (job.state === "waiting" ? say("page.job_waiting") : say("page.job_running")));
    if (job.progress.share !== undefined) bar.value = job.progress.share;
    await new Promise((wake) => setTimeout(wake, pause));
    // The job goes on while the server is out of reach for a moment.
    job = await api(`jobs/${job.id}`).catch((error) => {
      if (error.code) return { ...job, state: "failed", problem: error.message };
      return { ...job, progress: { ...job.progress, stage: error.message } };
    });
  }
  fill(box, job.state !== "done" && h("section.card", problemPart(job)));
  return job;
}
