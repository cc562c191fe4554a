// Calling the server, and asking for its token when it wants one.
import { h, openDialog, say, toast } from "./dom.js";

export const desk = { status: null, onchange: () => {} };
let asking;

function askForToken() {
  const refused = sessionStorage.getItem("token") !== null;
  const input = h("input", { type: "password", required: true, pattern: "\\s*[!-~]+\\s*", "aria-label": "token" });
  const hint = refused
    ? h("p.error", say("That token was not accepted.", "令牌不正确。"))
    : h("p.soft", say("Ask whoever started this server.", "请向启动本服务的同事索取。"));
  const keep = async () => sessionStorage.setItem("token", input.value.trim());
  const dialog = openDialog(say("Access token", "访问令牌"), keep, say("Enter", "进入"), hint, input);
  return new Promise((closed) => dialog.addEventListener("close", closed)).then(() => (asking = null));
}

async function send(path, body) {
  const token = sessionStorage.getItem("token");
  const headers = token ? { authorization: `Bearer ${token}` } : {};
  const isJson = body && !(body instanceof Blob);
  if (isJson) headers["content-type"] = "application/json";
  const request = { method: body ? "POST" : "GET", headers, body: isJson ? JSON.stringify(body) : body };
  const response = await fetch(path, request).catch(() => {
    throw new Error(say("The server cannot be reached. Try again.", "连不上服务器，请重试。"));
  });
  if (response.status === 401) return (asking ??= askForToken()).then(() => send(path, body));
  if (!response.ok) throw new Error(say("", "未能完成：") + (await response.json()).detail);
  return response;
}

export const api = async (path, body) => (await send(path, body)).json();

export async function download(path, name) {
  const href = URL.createObjectURL(await (await send(path)).blob());
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export async function refreshStatus() {
  desk.status = await api("status");
  desk.onchange();
}

/** Makes a change and offers to undo it. Returns the function that undoes it. */
export async function change(path, body, message, redraw = () => {}) {
  const { change: number } = await api(path, body);
  const of = /^(corrections|review)/.test(path) ? "corrections" : "cases";
  const undo = number && (() => undoChange(number, of).then(redraw));
  toast(message, { undo });
  refreshStatus();
  await redraw();
  return undo;
}

export async function undoChange(number, of) {
  await api(`history/${number}/undo?of=${of}`, {});
  toast(say("Undone", "已撤销"));
  await refreshStatus();
}
