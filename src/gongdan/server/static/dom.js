// Building the page. Strings only ever become text nodes, so a ticket cannot be markup.

export const language = localStorage.getItem("language") ?? "zh";
export const say = (english, chinese) => (language === "zh" ? chinese : english);
export const percent = (share) => `${(Math.floor(1000 * share) / 10).toFixed(1)}%`;
export const count = (number) => number.toLocaleString("en");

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

export const button = (kind, label, onclick, attributes = {}) =>
  h(kind ? `button.${kind}` : "button", { type: "button", onclick, ...attributes }, label);

export const submit = (label) => h("button.primary", label);

export function form(name, action, ...children) {
  const onsubmit = (event) => {
    event.preventDefault();
    action();
  };
  return h(name, { onsubmit }, children);
}

export const heading = (title, hint) => h("header", h("h1", title), h("p.soft", hint));

export function highlighted(text, phrases) {
  if (!phrases?.length) return text;
  const literal = phrases.map((phrase) => phrase.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  const pattern = new RegExp(`(${literal.sort((a, b) => b.length - a.length).join("|")})`);
  return text.split(pattern).map((part, place) => (place % 2 ? h("mark", part) : part));
}

export function openDialog(title, action, label, ...children) {
  const problem = h("p.error", { role: "alert" });
  const save = () => action().then(() => dialog.close(), (error) => fill(problem, error.message));
  const buttons = h("div.row", submit(label), button("", say("Cancel", "取消"), () => dialog.close()));
  const dialog = h("dialog.card", form("form.stack", save, h("h1", title), children, problem, buttons));
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

let hiding;
export function toast(message, { error = false, undo } = {}) {
  const box = document.getElementById("toast");
  fill(box, message, undo && button("", say("Undo", "撤销"), undo));
  Object.assign(box, { className: error ? "error" : "", hidden: false });
  clearTimeout(hiding);
  hiding = setTimeout(() => (box.hidden = true), 9000);
}

export function pager(offset, size, total, go) {
  const step = (label, to) => button("", label, () => go(to), { disabled: to < 0 || to >= total });
  const range = `${count(offset + 1)}–${count(Math.min(offset + size, total))} / ${count(total)}`;
  const steps = [step(say("Previous", "上一页"), offset - size), step(say("Next", "下一页"), offset + size)];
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
