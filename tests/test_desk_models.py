"""A desk trains, trains again, goes back, and changes its categories and danger words."""

import pytest
from conftest import TOPICS, tickets, write_csv
from desks import desk, ended, keep, predicted, quick_jobs, result, trained, upload  # noqa: F401

from gongdan import Classifier, Desk, GongdanError
from gongdan.desk.training import model_shelf
from gongdan.messages import Language

# ruff: noqa: F811


def test_a_new_desk_trains_on_its_uploads_and_explains_the_result(desk):
    assert "at least two categories" in str(ended(desk.models.train()).problem)
    rows = [*zip(*tickets(200), strict=True), ("", "停电"), ("没有类别", "")]
    added = result(desk.models.history.add_upload(upload(desk, ["内容", "类别"], rows)))
    assert (added["rows"], added["labelled"]) == (201, 200)
    assert not desk.has_classifier
    assert result(desk.models.train(precision=0.9)) == {"number": 1, "held_back": None}

    assert predicted(desk, "整栋楼没电了") == "停电"
    assert Classifier.load(desk.folder / "model").rules_.text_columns == ["内容"]
    model = desk.models.serving()
    low, high = model["precision_range"]
    assert (model["rows"], model["asked_precision"]) == (200, 0.9)
    assert 0.9 < low < model["precision"] <= high + 1e-9
    assert sum(one["rows"] for one in model["scores"]) == 200
    assert "停电" in desk.models.report(1, Language.CHINESE).read_text(encoding="utf-8")


def test_a_table_is_kept_once_and_can_be_withdrawn(desk):
    first = keep(desk, *tickets(60))
    with pytest.raises(GongdanError, match="already"):
        keep(desk, *tickets(60), name="again")
    with pytest.raises(GongdanError, match="does not look like a column of categories"):
        keep(desk, tickets(60)[0], tickets(60)[0])
    second = keep(desk, ["路灯不亮", "路灯坏了"], ["路灯"] * 2)
    desk.models.history.withdraw(second)
    assert [(t["number"], t["rows"], t["categories"]) for t in desk.models.history.tables()] == [
        (first, 60, 3)
    ]
    result(desk.models.train())
    assert set(desk.categories.names()) == set(TOPICS)


def test_training_again_learns_decisions_and_can_be_taken_back(desk):
    trained(desk, precision=0.9)
    was = predicted(desk, "门口的树压到线上")
    wanted = next(name for name in TOPICS if name != was)
    for opening in ("门口的", "路边的", "村头的", "学校的", "一棵", "大风后"):
        desk.feedback.correct(f"{opening}树压到线上了", [wanted])
    result(desk.models.train())
    new = desk.models.serving()
    assert (new["number"], new["decisions"], new["asked_precision"]) == (2, 6, 0.9)
    assert new["against"]["rows"] == 6  # the old model had learned all the others
    assert new["against"]["new"]["accuracy"] > new["against"]["old"]["accuracy"]
    assert predicted(desk, "门口的树压到线上") == wanted
    desk.models.use(1)
    assert predicted(desk, "门口的树压到线上") == was
    with pytest.raises(GongdanError, match="no model number 9"):
        desk.models.use(9)


def test_a_clearly_worse_model_is_not_put_to_use(desk):
    texts, labels = tickets(400)
    keep(desk, texts[:150], labels[:150])
    result(desk.models.train())
    keep(desk, texts[150:], labels[150:])
    keep(desk, texts[:150] * 9, labels[1:151] * 9)  # a sheet whose labels slipped by a row
    assert "Check the tables" in str(result(desk.models.train())["held_back"])
    assert desk.models.serving()["number"] == 1


def test_a_rename_reaches_history_decisions_later_uploads_and_older_models(desk, tmp_path):
    trained(desk)
    desk.feedback.correct("电表箱冒火花", ["停电"])
    desk.categories.describe("停电", department="抢修班")
    desk.categories.rename("停电", "故障")
    desk.categories.rename("故障", "故障停电")
    assert predicted(desk, "家里停电") == "故障停电"
    assert desk.categories.departments() == {"故障停电": "抢修班"}
    assert desk.categories.path("停电") == ("故障停电",)
    assert desk.feedback.notes("correction")[0].value["label"] == ["故障停电"]

    later = write_csv(tmp_path / "later.csv", ["内容", "类别"], [["全村没电", "停电"]])
    desk.models.history.add(later)
    result(desk.models.train())
    assert sorted(desk.categories.names()) == sorted(["故障停电", "电费", "报装"])
    desk.models.use(1)
    assert predicted(desk, "家里停电") == "故障停电"
    assert "故障停电" in [one["name"] for one in desk.models.serving()["scores"]]


def test_a_name_can_be_used_again_for_another_category(desk):
    trained(desk)
    for old, new in (("停电", "暂名"), ("电费", "停电"), ("暂名", "电费")):
        desk.categories.rename(old, new)
    keep(desk, ["账单不对啊"], ["停电"])
    result(desk.models.train())
    for number in (2, 1):
        desk.models.use(number)
        assert [predicted(desk, text) for text in ("家里停电", "账单不对啊")] == ["电费", "停电"]


def test_a_rename_during_training_reaches_the_new_model(desk, monkeypatch):
    trained(desk)
    save = Classifier.save

    def renaming_meanwhile(self, folder):
        if "made" in str(folder):
            desk.categories.rename("报装", "业扩")
        save(self, folder)

    monkeypatch.setattr(Classifier, "save", renaming_meanwhile)
    assert result(desk.models.train())["number"] == 2
    assert predicted(desk, "申请新装") == "业扩"


def test_merging_retiring_and_adding_act_at_once(desk):
    trained(desk)
    desk.categories.add("路灯", description="路灯不亮，路灯损坏")
    assert predicted(desk, "门口的路灯不亮") == "路灯"
    for name in (" 路灯", ""):
        with pytest.raises(GongdanError, match=r"already|needs a name"):
            desk.categories.add(name)

    desk.categories.retire("报装")
    (decision,) = desk.classifier.classify(["申请新装"])
    assert decision.needs_review and decision.label != "报装"
    with pytest.raises(GongdanError, match="no category"):
        desk.categories.path("报装")
    result(desk.models.train())
    assert desk.models.serving()["rows"] < 150
    assert predicted(desk, "门口的路灯不亮") == "路灯"
    desk.categories.retire("报装", False)
    result(desk.models.train())
    assert predicted(desk, "想装充电桩") == "报装"

    desk.categories.describe("报装", department="营业厅")
    desk.categories.merge("报装", "电费")
    desk.categories.retire("路灯")
    assert predicted(desk, "想装充电桩") == "电费"
    assert desk.categories.departments() == {"电费": "营业厅"}
    with pytest.raises(GongdanError, match="at least two"):
        desk.categories.merge("电费", "停电")


def test_levels_are_kept_through_uploads_and_renames(desk, tmp_path):
    rows = [
        (text, "供电" if label == "停电" else "营销", label)
        for text, label in zip(*tickets(90), strict=True)
    ]
    desk.models.history.add(
        write_csv(tmp_path / "a.csv", ["内容", "大类", "小类"], rows), label=["大类", "小类"]
    )
    with pytest.raises(GongdanError, match="level"):
        keep(desk, ["家里没电"], ["停电"])
    keep(desk, ["家里没电"], ["供电/停电"])
    result(desk.models.train())
    desk.categories.rename("供电/停电", "抢修 / 停电")
    result(desk.models.train())
    assert desk.classifier.classify(["家里停电"])[0].label == ("抢修", "停电")


def test_danger_words_act_at_once_and_outlast_training_and_going_back(desk):
    words = desk.upkeep.words
    usual = words.danger_words()
    words.set_danger_words([*usual, "余额"], was=usual)
    trained(desk)
    # A second admin, whose page still shows the usual words.
    words.set_danger_words([*usual[1:], "跳闸"], was=usual)
    result(desk.models.train())
    for number in (2, 1):
        desk.models.use(number)
        alerts = desk.classifier.classify(["余额有误", "线路跳闸", "家里停电"]).alerts
        assert alerts == {0: "余额", 1: "跳闸"}
        assert usual[0] not in words.danger_words()


def test_confused_and_weak_categories_are_named(desk):
    texts, labels = tickets(300)
    keep(
        desk,
        texts,
        [f"电费{row % 2}" if label == "电费" else label for row, label in enumerate(labels)],
    )
    result(desk.models.train())
    model = desk.models.serving()
    assert [pair["names"] for pair in model["confused"]] == [["电费0", "电费1"]]
    assert {one["name"] for one in model["weak"]} <= {"电费0", "电费1"} and model["weak"]
    desk.categories.merge("电费1", "电费0")
    assert desk.models.serving()["confused"] == desk.models.serving()["weak"] == []


def test_a_change_that_a_crash_cut_short_is_finished_at_the_next_start(
    tmp_path, model, monkeypatch
):
    with Desk(tmp_path / "desk", classifier=model) as desk, monkeypatch.context() as patch:
        patch.setattr(Classifier, "save", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            desk.categories.rename("停电", "故障")
    with Desk(tmp_path / "desk") as desk:
        desk.start()
        assert predicted(desk, "家里停电") == "故障"
        assert len(desk.models.listed()) == 1


def test_old_models_are_dropped_but_not_the_served_one(desk, monkeypatch):
    monkeypatch.setattr(model_shelf, "MOST_KEPT", 2)
    trained(desk, 60)
    for _ in range(2):
        result(desk.models.train())
    assert [model["number"] for model in desk.models.listed()] == [3, 2]
    assert not (desk.folder / "models" / "1").exists()


def test_a_training_that_is_stopped_or_cut_short_changes_nothing(tmp_path, model):
    with Desk(tmp_path / "desk", classifier=model) as desk:
        keep(desk, *tickets(300))
        stopped = desk.models.train()
        with pytest.raises(GongdanError, match="being trained already"):
            desk.models.train()
        desk.jobs.cancel(stopped)
        cut = desk.models.train()
    with Desk(tmp_path / "desk") as desk:
        desk.start()
        assert [desk.jobs.get(job.id).state for job in (stopped, cut)] == ["cancelled", "failed"]
        assert len(desk.models.listed()) == 1
