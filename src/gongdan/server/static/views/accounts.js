// People's accounts, and tokens for programs.
import { api, desk, keepToken, refreshStatus, signIn } from "../api.js";
import { button, fill, h, heading, labelled, latestOnly, openDialog, select, table, toast } from "../dom.js";
import { say, when } from "../words.js";

const roleChoice = (chosen, attributes) => select([["analyst", say("page_accounts.analyst")], ["admin", say("page_accounts.admin")]], chosen, attributes);

/** Typed twice, since a slip in the first admin's would lock everyone out. */
function newPassword() {
  const [first, again] = [1, 2].map(() => h("input", { type: "password", required: true, autocomplete: "new-password" }));
  const read = () => {
    if (first.value !== again.value) throw new Error(say("page_accounts.passwords_differ"));
    return first.value;
  };
  return [read, labelled(say("page_accounts.new_password"), first), labelled(say("page_accounts.password_again"), again)];
}

function changePassword() {
  const [old, [password, ...boxes]] = [h("input", { type: "password", required: true, autocomplete: "current-password" }), newPassword()];
  const save = async () => {
    keepToken((await api("password", { old: old.value, new: password() })).token);
    toast(say("page_accounts.password_changed"));
  };
  openDialog(say("page_accounts.change_password"), save, say("page.save"), labelled(say("page_accounts.old_password"), old), boxes);
}

export default function accountsView() {
  const [body, issued] = [h("div.stack"), h("div.stack")];
  const show = latestOnly(() => api("accounts"), draw);
  // Not awaited: an admin who has just removed their own rights has to sign in anew first.
  const act = (path, given) => api(path, given).then(() => void refreshStatus().then(() => desk.status.caller.role === "admin" && show()));

  function add(first) {
    const [name, role, [password, ...boxes]] = [h("input", { required: true }), roleChoice(first ? "admin" : "analyst", { disabled: first }), newPassword()];
    const save = async () => {
      await api("accounts", { name: name.value, password: password(), role: role.value });
      if (first) await signIn(name.value, password());
      await Promise.all([refreshStatus(), show()]);
    };
    openDialog(say("page_accounts.add"), save, say("page.save"), labelled(say("page_accounts.name"), name), boxes, labelled(say("page_accounts.role"), role));
  }

  function reset(name) {
    const [password, ...boxes] = newPassword();
    const save = () => act("accounts/update", { name, password: password() }).then(() => toast(say("page_accounts.password_changed")));
    openDialog(say("page_accounts.reset_for", { name }), save, say("page.save"), boxes);
  }

  function issue() {
    const [name, role] = [h("input", { required: true }), roleChoice("analyst")];
    const save = async () => {
      const { token } = await api("tokens", { name: name.value, role: role.value });
      fill(issued, h("p.notice", say("page_accounts.issued", { name: name.value }), h("br"), h("code", { id: "token" }, token)));
      await show();
    };
    openDialog(say("page_accounts.issue"), save, say("page.save"), labelled(say("page_accounts.program"), name), labelled(say("page_accounts.role"), role));
  }

  function personRow({ name, role }) {
    const onchange = ({ target }) => act("accounts/update", { name, role: target.value }).then(() => toast(say("page_accounts.role_changed")), (error) => {
      target.value = role;
      throw error;
    });
    const remove = () => openDialog(say("page_accounts.remove", { name }), () => act("accounts/remove", { name }), say("page.remove"), h("p", say("page_accounts.remove_hint")));
    return [name, roleChoice(role, { onchange, "aria-label": say("page_accounts.role") }), [button("quiet", say("page_accounts.reset"), () => reset(name)), button("quiet", say("page.remove"), remove)]];
  }

  function programRow({ name, role, created }) {
    const revoke = () => openDialog(say("page_accounts.revoke_named", { name }), () => act("tokens/revoke", { name }), say("page_accounts.revoke"));
    return [name, say(`page_accounts.${role}`), when(created), button("quiet", say("page_accounts.revoke"), revoke)];
  }

  function draw({ people, programs }) {
    const first = !people.length;
    fill(body,
      h("section.card.stack", { id: "people" }, h("h2", say("page_accounts.people")),
        first ? h("p", say("page_accounts.open_desk")) : table([say("page_accounts.name"), say("page_accounts.role"), ""], people.map(personRow)),
        h("div.row", button("primary", say("page_accounts.add"), () => add(first)))),
      !first && h("section.card.stack", { id: "programs" }, h("h2", say("page_accounts.programs")), h("p.soft", say("page_accounts.programs_hint")),
        programs.length > 0 && table([say("page_accounts.program"), say("page_accounts.role"), say("page_accounts.created"), ""], programs.map(programRow)),
        issued, h("div.row", button("", say("page_accounts.issue"), issue))));
  }

  return { page: [heading(say("page.view_accounts"), say("page_accounts.hint")), body], enter: show, leave: () => fill(issued), changePassword };
}
