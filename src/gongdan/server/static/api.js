// Calling the server, and signing in when it asks.
import { dropDrafts, h, labelled, openDialog, toast } from "./dom.js";
import { language, say } from "./words.js";

export const desk = { status: null, onchange: () => {} };
export const isAdmin = () => desk.status.caller.role === "admin";
export const keepToken = (token) => localStorage.setItem("token", token);
let signingIn;

function askForToken() {
  const input = h("input", { type: "password", required: true, pattern: "\\s*[!-~]+\\s*", "aria-label": "token" });
  const hint = localStorage.getItem("token") ? h("p.error", say("page_accounts.token_refused")) : h("p.soft", say("page_accounts.token_hint"));
  return openDialog(say("page_accounts.token"), () => keepToken(input.value.trim()), say("page_accounts.enter"), hint, input);
}

function askForPassword() {
  const name = h("input", { required: true, autocomplete: "username" });
  const password = h("input", { type: "password", required: true, autocomplete: "current-password" });
  return openDialog(say("page_accounts.sign_in"), () => signIn(name.value, password.value), say("page_accounts.sign_in"),
    labelled(say("page_accounts.name"), name), labelled(say("page_accounts.password"), password), h("p.soft", say("page_accounts.lost_password")));
}

export async function signIn(name, password) {
  keepToken((await api("sign-in", { name, password })).token);
}

export async function signOut() {
  await api("sign-out", {});
  localStorage.removeItem("token");
  dropDrafts();
  location.reload();
}

const SIGN_IN = { "server.sign_in": askForPassword, "server.needs_token": askForToken };

/** A refusal is thrown with the server's words as its `message`, and its `status`, `code` and `values`. */
async function send(path, body, method = body ? "POST" : "GET") {
  await (path === "sign-in" || signingIn);
  const token = localStorage.getItem("token");
  const headers = { "accept-language": language, ...(token && { authorization: `Bearer ${token}` }) };
  const isJson = body && !(body instanceof Blob);
  if (isJson) headers["content-type"] = "application/json";
  const response = await fetch(path, { method, headers, body: isJson ? JSON.stringify(body) : body }).catch(() => {
    throw Object.assign(new Error(say("page.unreachable")), { status: 0 });
  });
  if (response.ok) return response;
  // A proxy answers with a page of its own.
  const refusal = await response.json().catch(() => ({}));
  if (!(refusal.code in SIGN_IN)) {
    const message = typeof refusal.detail === "string" ? refusal.detail : say("page.bad_answer", { status: response.status });
    throw Object.assign(new Error(message), refusal, { status: response.status });
  }
  // The call waits for the sign-in and is then sent again, so a session's end loses no edit.
  if (token === localStorage.getItem("token")) {
    signingIn ??= new Promise((closed) => SIGN_IN[refusal.code]().addEventListener("close", closed)).then(() => (signingIn = null));
  }
  return send(path, body, method);
}

export async function api(path, body, method) {
  const response = await send(path, body, method);
  return response.json().catch(() => {
    throw Object.assign(new Error(say("page.bad_answer", { status: response.status })), { status: response.status });
  });
}

export async function download(path, name) {
  const href = URL.createObjectURL(await (await send(path)).blob());
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export async function refreshStatus() {
  desk.status = await api("status");
  desk.onchange();
}

/** Makes a change that the history records, and offers to undo it. Returns the function that undoes it. */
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
  toast(say("page.undone"));
  await refreshStatus();
}
