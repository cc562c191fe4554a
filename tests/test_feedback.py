"""History, undo, and how corrections and marks reach the next training."""

import pytest
from conftest import read_csv, tickets, write_csv
from databases import PASSWORD
from hypothesis import given, settings
from hypothesis import strategies as st
from servers import CASES

from gongdan import CaseBase, Classifier, GongdanError
from gongdan.desk.feedback import Feedback

EDITS = st.dictionaries(
    st.sampled_from("abc"), st.sampled_from(["漏油", "冒烟", "发热"]), min_size=1
)


@settings(max_examples=10)
@given(st.lists(EDITS | st.sampled_from("abc"), max_size=6))
def test_undoing_every_change_walks_back_through_every_state(new_location, steps):
    with CaseBase.open(new_location()) as base:
        base.add(CASES)
        trail = []
        for step in steps:
            before = {case.id: case for case in base}
            if isinstance(step, dict):
                change = base.add({"id": k, "text": t, "区县": t} for k, t in step.items()).change
            else:
                change = base.withdraw(step)[1] if step in before else None
            trail += [(change, before)] if change else []
        for change, before in reversed(trail):
            base.undo(change)
            assert {case.id: case for case in base} == before
            assert {h.id: h.case for h in base.search("漏油冒烟发热停电电费")} == before


def test_undo_from_the_command_line_never_overwrites_a_later_edit(run, location):
    with CaseBase.open(location) as base:
        base.add(CASES)
        run("cases", "remove", location, "B1")
        latest = run("history", location, "--json").json[0]
        assert (latest["action"], latest["earlier"][0]["value"]["answer"]) == (
            "remove",
            "核对阶梯电价",
        )
        assert latest["time"].endswith("+00:00") and "电费太高" in run("history", location).out
        newer = base.add({"id": "B1", "text": "新的内容"}).change
        run("undo", location, latest["number"]).refused("changed again")
        for number in (newer, latest["number"]):
            assert run("undo", location, number).code == 0
        assert base.get("B1").fields == {"区县": "东区"}
    run("undo", location, 99).refused("no change 99")


def test_corrections_feed_training_and_the_old_model_is_reported(run, location, tmp_path):
    texts, labels = tickets(300)
    write_csv(tmp_path / "t.csv", ["text", "label"], zip(texts, labels, strict=True))
    run("train", "t.csv", "-o", "m")
    novel = [f"{n}号楼发票抬头开错" for n in range(20)]
    with CaseBase.open(location) as base:
        for text in novel:
            Feedback(base.database).correct(text, ["停电"])
            Feedback(base.database).correct(text + "。", ["报装"], "电费")
        Feedback(base.database).correct(texts[0], [labels[0]])
    result = run("train", "t.csv", "-o", "m", "--corrections", location, "--json").json
    against = result["against_earlier"]
    assert (result["corrections"], result["rows"], against["rows"]) == (21, 320, 20)
    assert against["old"]["accuracy"] < 0.5 < 0.9 < against["new"]["accuracy"]
    assert Classifier.load("m").predict(["发票抬头开错"]).tolist() == ["报装"]
    assert "cannot be compared" in run("train", "t.csv", "-o", "m", "--corrections", location).out
    run("corrections", location, "-o", "c.csv")
    assert [row["label"] for row in read_csv(tmp_path / "c.csv")] == ["报装"] * 20 + labels[:1]


def test_marks_act_at_once_and_outlast_a_fit(run, location, tmp_path):
    with CaseBase.open(location) as base:
        base.add(CASES)
        assert (base.search("家里停电了")[0].id, base.ask("电费太高").case_id) == ("A/1", "B1")
        base.mark("家里停电了", "A/2", True)
        base.mark("电费太高", "B1", False)
        assert base.search("家里停电了")[0].id == "A/2"
        assert run("cases", "fit", location, "--json").json["marks"] == 2
        assert base.search("家里停电了！", 1)[0].id == base.ask("家里停电了").case_id == "A/2"
        assert not base.ask("电费太高").answered
        base.add({"id": "A/2", "text": "别处停电", "answer": "另一回事"})
        assert base.search("家里停电了")[0].id == "A/1"
        for number in range(24):
            base.mark(f"停电第{number}次", "A/1", number % 2 == 0)
        assert base.fit()["marks"] == 26
    run("corrections", location, "--marks", "-o", "m.csv")
    assert [row["label"] for row in read_csv(tmp_path / "m.csv")][:2] == ["true", "false"]


@pytest.mark.parametrize(
    "url",
    [
        f"mysql://desk:{PASSWORD}@127.0.0.1/desk",
        f"postgresql://desk:pa@{PASSWORD}@127.0.0.1/desk",
        f"postgresql://desk:{PASSWORD}/desk",
        f"postgresql:/desk:{PASSWORD}@127.0.0.1/desk",
    ],
)
def test_a_malformed_url_is_refused_without_repeating_it(run, url, tmp_path):
    outcome = run("search", url, "停电")
    outcome.refused("postgresql://USER@HOST")
    assert PASSWORD not in outcome.err
    assert not any(tmp_path.iterdir())


def test_a_url_in_the_wrong_place_keeps_its_password_too(run):
    outcome = run("cases", "add", "b.db", f"postgresql://desk:{PASSWORD}@127.0.0.1/desk")
    assert outcome.code == 1 and PASSWORD not in outcome.err


@pytest.mark.postgres
def test_no_failure_shows_the_password(run, postgres):
    url = postgres.new_database()
    in_query = f"{url.replace(f':{PASSWORD}', '')}?password={PASSWORD}"
    wrong = url.replace(PASSWORD, PASSWORD * 2)
    for given_url, cause in (
        (url, "no case base"),
        (in_query, "no case base"),
        (wrong, "password"),
    ):
        outcome = run("search", given_url, "停电")
        outcome.refused(cause, "desk@127.0.0.1")
        assert PASSWORD not in outcome.err
    postgres.execute("CREATE TABLE cases (mine int)", url.rpartition("/")[2])
    run("search", url, "停电").refused("not a case base")


@pytest.mark.postgres
def test_dropped_connections_lose_nothing_and_recover(postgres, monkeypatch):
    cut = "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname LIKE 'desk%'"
    with CaseBase.open(postgres.new_database()) as base:
        base.add(CASES[0])
        postgres.execute(cut)
        base.add(CASES[1])
        with monkeypatch.context() as patch, pytest.raises(GongdanError, match="try again"):
            patch.setattr(base, "_encode", lambda *_: postgres.execute(cut))  # within the write
            base.add(CASES[2])
        postgres.crash()
        with pytest.raises(GongdanError, match="try again") as failure:
            base.search("停电")
        assert PASSWORD not in str(failure.value)
        postgres.start()
        assert {hit.id for hit in base.search("停电电费")} == {"A/1", "A/2"}
        assert base.add(CASES).added == 1
