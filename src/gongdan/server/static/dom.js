// Building the page. Strings only ever become text nodes, so a ticket cannot be markup.
import { count, say } from "./words.js";

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

/** h("p.soft", {title: "…", onclick}, ...children); the attributes may be left out. */
export function h(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(key, value);
  }
  return fill(element, children);
}

export function fill(element, ...children) {
  element.replaceChildren(...present(children));
  return element;
}

/** While an action is under way, it cannot be started again. */
export function oneAtATime(action) {
  let busy = false;
  return async (...given) => {
    if (busy) return;
    busy = true;
    try {
      await action(...given);
    } finally {
      busy = false;
    }
  };
}

// The second click of a double click may land on a new button, drawn where the first one was.
const isRepeat = (event) => event.detail > 1;

export function button(kind, label, action, attributes = {}) {
  const act = oneAtATime(action);
  return h(kind ? `button.${kind}` : "button", { type: "button", onclick: (event) => isRepeat(event) || act(event), ...attributes }, label);
}

export const submit = (label, kind = "primary") =>
  h(kind ? `button.${kind}` : "button", { onclick: (event) => isRepeat(event) && event.preventDefault() }, label);

export function form(name, action, ...children) {
  const act = oneAtATime(action);
  const onsubmit = (event) => {
    event.preventDefault();
    act();
  };
  return h(name, { onsubmit }, children);
}

/** Enter and the other keys also steer an input method while it composes. */
export const isComposing = (event) => event.isComposing || event.keyCode === 229;

/** Keeps what is typed in a box across redraws, closed dialogs and reloads, until `dropDrafts`. */
export function drafted(key, box) {
  box.value = sessionStorage.getItem(`draft ${key}`) ?? box.value;
  box.addEventListener("input", () => sessionStorage.setItem(`draft ${key}`, box.value));
  return box;
}

/** Forgets the draft of this key, and those whose keys go on from it after a space. All, without a key. */
export function dropDrafts(key) {
  const start = key === undefined ? "draft " : `draft ${key} `;
  for (const name of Object.keys(sessionStorage)) if (`${name} `.startsWith(start)) sessionStorage.removeItem(name);
}

export const heading = (title, hint) => h("header", h("h1", title), h("p.soft", hint));
export const labelled = (label, box) => h("label", h("span.soft", label), box);
export const figure = (value, label) => h("div.grow", h("div.figure", value), h("span.soft", label));

/** `choices` are values, or pairs of value and label. */
export const select = (choices, chosen, attributes = {}) =>
  h("select", attributes, choices.map((one) => [one].flat()).map(([value, label = value]) => h("option", { value, selected: value === chosen }, label)));

export const table = (names, rows) =>
  h("div.scroll", h("table", h("thead", h("tr", names.map((name) => h("th", name)))), h("tbody", rows.map((cells) => h("tr", cells.map((cell) => h("td", cell)))))));

export function highlighted(text, phrases) {
  if (!phrases?.length) return text;
  const literal = phrases.map((phrase) => phrase.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  const pattern = new RegExp(`(${literal.sort((a, b) => b.length - a.length).join("|")})`);
  return text.split(pattern).map((part, place) => (place % 2 ? h("mark", part) : part));
}

/** The dialog closes once `action` succeeds. An error is shown in it, and what was typed stays. */
export function openDialog(title, action, label, ...children) {
  const problem = h("p.error.text", { role: "alert" });
  const save = async () => {
    try {
      await action();
      dialog.close();
    } catch (error) {
      fill(problem, error.message);
    }
  };
  const buttons = h("div.row", submit(label), button("", say("page.cancel"), () => dialog.close()));
  const dialog = h("dialog.card", form("form.stack", save, h("h1", title), children, problem, buttons));
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

let hiding;
export function toast(message, { error = false, undo } = {}) {
  const box = document.getElementById("toast");
  fill(box, message, undo && button("", say("page.undo"), undo));
  Object.assign(box, { className: error ? "error" : "", hidden: false });
  clearTimeout(hiding);
  hiding = setTimeout(() => (box.hidden = true), 9000);
}

export function pager(offset, size, total, go) {
  const step = (label, to) => h("button", { type: "button", onclick: () => go(to), disabled: to < 0 || to >= total }, label);
  const range = `${count(offset + 1)}–${count(Math.min(offset + size, total))} / ${count(total)}`;
  const steps = [step(say("page.previous"), offset - size), step(say("page.next"), offset + size)];
  return total > size && h("div.row", h("span.soft.grow", range), steps);
}

/** Of overlapping loads, only the latest may draw. */
export function latestOnly(load, draw) {
  let turn = 0;
  return async (...given) => {
    const mine = ++turn;
    const result = await load(...given);
    if (mine === turn) draw(result, ...given);
  };
}
