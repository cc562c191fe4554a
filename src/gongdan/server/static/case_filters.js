// Filters on the cases' columns. They suggest values, and take part of one.
import { api, desk } from "./api.js";
import { button, drafted, fill, form, h, latestOnly, select, submit } from "./dom.js";
import { say } from "./words.js";

const KEPT = "draft case-filters";

/** `changed` runs when a filter is added or taken away. */
export function caseFilters(changed) {
  let filters = JSON.parse(sessionStorage.getItem(KEPT)) ?? []; // of { name, value, exact }
  const [chips, offered] = [h("span.row"), h("datalist", { id: "filter-values" })];
  const valuesOf = (containing) => api("cases/values", { column: column.value, containing });
  const suggest = latestOnly(() => valuesOf(input.value), (found) =>
    fill(offered, found.map(({ value, cases }) => h("option", { value }, say("page_cases.n_cases", { n: cases })))));
  const column = select([], null, { "aria-label": say("page_cases.filter_column"), onchange: suggest });
  const input = drafted("case-filter", h("input", {
    "aria-label": say("page_cases.filter_value"), placeholder: say("page_cases.filter_hint"), list: offered.id, maxlength: 500, autocomplete: "off", onfocus: suggest,
    // Picking a suggestion is the one input that no key or paste has made.
    oninput: (event) => ([undefined, "insertReplacementText"].includes(event.inputType) ? take(true) && changed() : suggest()),
  }));

  function set(next) {
    sessionStorage.setItem(KEPT, JSON.stringify((filters = next)));
    fill(chips, filters.map((one) => {
      const label = one.exact ? say("page_cases.filter_is", one) : say("page_cases.filter_has", one);
      return button("quiet.chip", `${label} ✕`, () => set(filters.filter((other) => other !== one)) && changed(), { "aria-pressed": "true" });
    }));
    return true;
  }

  /** Turns what is typed into a filter. */
  function take(exact = false) {
    const [name, value] = [column.value, input.value.trim()];
    input.value = "";
    sessionStorage.removeItem("draft case-filter");
    return value && set([...filters.filter((one) => one.name !== name || one.value !== value), { name, value, exact }]);
  }

  const byColumn = (exact) => {
    const chosen = filters.filter((one) => one.exact === exact);
    return Object.fromEntries(chosen.map(({ name }) => [name, chosen.filter((one) => one.name === name).map((one) => one.value)]));
  };

  function enter() {
    const { columns } = desk.status;
    fill(column, [...select(columns, column.value).options]);
    set(filters.filter(({ name }) => columns.includes(name)));
    part.hidden = !columns.length;
  }

  const part = form("form.row", () => take() && changed(), column, input, offered, submit(say("page_cases.filter"), ""), chips);
  return { part, enter, take, any: () => filters.length > 0, read: () => ({ where: byColumn(true), containing: byColumn(false) }) };
}
