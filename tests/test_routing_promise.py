"""What is routed unseen is as right as was asked, and what is dangerous is never routed."""

import random
import shutil
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from conftest import read_csv, tickets, write_csv
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

import gongdan
from gongdan import Classifier, GongdanError
from gongdan.classify.describing import describe_training
from gongdan.learning.metrics import wilson_interval
from gongdan.messages import Language

SAMPLES = Path(gongdan.__file__).parent / "samples"
SAVED = Path(__file__).parent / "saved"


def history(count, seed, classes=8, own_share=0.55):
    """Distinct tickets: a few words that lean towards the class, among words that say nothing."""
    rng, rows = random.Random(seed), []
    for label in rng.choices(range(classes), k=count):
        sources = [label if rng.random() < own_share else rng.randrange(classes) for _ in range(6)]
        words = [chr(0x4E00 + 6 * source + rng.randrange(6)) for source in sources]
        words += [chr(0x8000 + rng.randrange(400)) for _ in range(6)]
        rows.append(("".join(rng.sample(words, 12)), f"c{label}"))
    return rows


def fitted(rows, **options):
    return Classifier(**options).fit(*zip(*rows, strict=True))


def routed(model, count=3000):
    figures = model.evaluate(*zip(*history(count, 99), strict=True)).figures()
    return figures["routed_share"], figures["routed_precision"] or 1


def place(number):
    road = "东西南北"[number % 4] + "湖山河林泉"[number % 5] + "甲乙丙丁戊己庚"[number % 7]
    return f"{road}路{number}号"


ROWS = history(1200, 0)
DIRTY = {
    "reminders": [(opening + t, c) for t, c in ROWS for opening in ("", "催办：", "再次来电反映")],
    "phones": [
        (f"{t}，电话138{n * 7919 + k:08}", c) for n, (t, c) in enumerate(ROWS) for k in (0, 1)
    ],
    "addresses": [(place(3 * n + k) + t, c) for n, (t, c) in enumerate(ROWS) for k in range(3)],
    "one text": ROWS + ROWS[:1] * 2000,
    "one template": ROWS
    + [(f"{place(n)}{ROWS[0][0]}{place(n // 9)}", ROWS[0][1]) for n in range(2000)],
}


@pytest.mark.parametrize("kind", DIRTY)
def test_repeats_do_not_lower_the_precision(kind):
    model = fitted(DIRTY[kind])
    share, precision = routed(model)
    assert share > 0.3 and precision > 0.935
    assert model.summary_.validation_rows < 1300


def test_a_small_history_routes_rightly_or_not_at_all():
    draws = [routed(fitted(history(250, seed)), 1500) for seed in range(10)]
    assert sum(precision >= 0.93 for _, precision in draws) >= 9
    assert any(share > 0.1 for share, _ in draws)
    assert fitted(history(40, 0, own_share=1)).rules_.threshold is None


def test_a_few_bad_labels_route_no_less_than_many():
    rng, rows, shares = random.Random(0), history(4000, 1), []
    for bad in (0, 0.05, 0.1, 0.2):
        model = fitted([(t, f"c{rng.randrange(8)}" if rng.random() < bad else c) for t, c in rows])
        share, precision = routed(model)
        assert precision > 0.935
        shares.append(share)
    assert min(shares) > 0.5
    assert (np.diff(shares) < 0.06).all()


def test_the_precision_comes_with_its_range_in_either_language():
    model = fitted(ROWS)
    low, high = model.summary_.routed_precision_range
    assert 0.9 < low < model.summary_.routed_precision < high < 1
    for language in Language:
        assert f"{low:.1%}" in "".join(line.say(language) for line in describe_training(model))
    evaluation = model.evaluate(*zip(*ROWS[:7], *history(50, 5), strict=True))
    assert evaluation.figures()["trained_rows"] == 7
    assert "trained on 7 of" in evaluation.describe()[-1].say(Language.ENGLISH)


@given(st.integers(0, 300), st.integers(1, 300))
def test_the_interval_agrees_with_scipy(right, wrong):
    expected = binomtest(right, right + wrong).proportion_ci(method="wilson")
    assert wilson_interval(right, right + wrong) == pytest.approx(tuple(expected), abs=1e-4)


@pytest.mark.parametrize(
    ("words", "dangerous"),
    [
        *[
            (w, True)
            for w in ("配电箱起火", "电表在冒 煙", "孩子被电到了", "楼道有煤气味", "燃气泄漏")
        ],
        *[
            (w, True)
            for w in ("围墙坍塌", "老人被困电梯", "有人受伤", "漏电保护器着火", "看着火苗窜")
        ],
        *[
            (w, False)
            for w in ("车打不着火", "停电到现在", "漏电保护器跳了", "轮胎漏气", "急死人了")
        ],
    ],
)
def test_an_emergency_goes_to_a_person(words, dangerous):
    old = Classifier.load(SAVED / "format-2" / "fast")
    decisions = old.classify([f"家里停电，线路跳闸，{words}"])
    assert decisions.dangerous[0] == dangerous
    if dangerous:
        assert decisions.needs_review[0]
        assert decisions.review_causes[0].code == "review.danger_word"


def test_danger_words_can_be_replaced_and_saved(model, tmp_path):
    loaded, texts = Classifier.load(model), ["家里停电冒烟", "家里停电起火", "找市长", "打不着火"]
    loaded.danger_words = [*(word for word in loaded.danger_words if word != "冒烟"), "市长"]
    loaded.save(tmp_path / "m")
    assert Classifier.load(tmp_path / "m").classify(texts).alerts == {1: "起火", 2: "市长"}
    loaded.danger_words = []
    assert not loaded.classify(texts).alerts


def test_retraining_keeps_what_is_not_given_anew(run, tmp_path):
    rows = [(t, "无关", c, "甲", f"2024/1/{n % 28 + 1}") for n, (t, c) in enumerate(ROWS[:200])]
    write_csv(tmp_path / "h.csv", ["原话", "text", "去向", "label", "日"], rows)
    (tmp_path / "mine.txt").write_text("# 本单位\n跑水\n!跑水果\n", encoding="gbk")
    columns = ["--text", "原话", "--label", "去向", "--date", "日"]
    words = ["--always-review", "市长", "--emergency-words", "mine.txt"]
    run("train", "h.csv", "-o", "m", "--precision", 0.8, *columns, *words)
    assert run("train", "h.csv", "-o", "m", "--json").json["validation"] == "latest"
    for kept in (Classifier.load("m"), Classifier.load("m").fit(*tickets(60))):
        assert (kept.precision, kept.danger_words) == (0.8, ["市长", "跑水"])
        assert (kept.rules_.text_columns, kept.rules_.label_columns) == (["原话"], ["去向"])
        assert kept.classify(["跑水果生意", "跑水"]).alerts == {1: "跑水"}
    off = ["--always-review", "off", "--emergency-words", "off", "--date", "off"]
    assert run("train", "h.csv", "-o", "m", *off, "--json").json["validation"] == "random"
    assert Classifier.load("m").danger_words == []
    run("train", "h.csv", "-o", "m", "--emergency-words", "default")
    assert Classifier.load("m").emergency_words is None
    run("train", "h.csv", "-o", "m", "--fresh", *columns)
    assert Classifier.load("m").precision == 0.95


def test_a_method_keeps_its_settings_and_encoder(model, tmp_path):
    old = Classifier.load(SAVED / "format-2" / "levy-elm")
    assert (old.method, old.settings) == ("levy-elm", {"epochs": 6, "hidden": 8, "evaluations": 60})
    old.set_params(encoder=tmp_path, time_budget=90).save(tmp_path / "m")
    assert Classifier.load(tmp_path / "m").get_params() == old.get_params() | {
        "encoder": str(tmp_path.resolve())
    }


def test_a_damaged_model_is_not_replaced_without_its_settings(run, model, tmp_path):
    (shutil.copytree(model, tmp_path / "m") / "linear.safetensors").write_bytes(b"")
    write_csv(tmp_path / "h.csv", ["text", "label"], ROWS[:50])
    run("train", "h.csv", "-o", "m").refused("--fresh")
    assert run("train", "h.csv", "-o", "m", "--fresh").code == 0


def test_two_problems_in_one_ticket(run, model, tmp_path):
    texts = ["整栋楼没电。另外上个月账单不对", "账单不对，另外想装充电桩", "整栋楼没电。线路跳闸了"]
    write_csv(tmp_path / "t.csv", ["text"], [[text] for text in texts])
    run("classify", model, "t.csv", "-o", "o.csv")
    found = [
        ({r["predicted"], r["second"]}, r["needs_review"]) for r in read_csv(tmp_path / "o.csv")
    ]
    assert found == [
        ({"停电", "电费"}, "true"),
        ({"电费", "报装"}, "true"),
        ({"停电", ""}, "false"),
    ]
    decisions = Classifier.load(model).classify(texts)
    first, as_dict = decisions[0], decisions.as_dicts()[0]
    assert (first.second, first.second_phrases) == (as_dict["second"], as_dict["second_phrases"])
    assert first.second_phrases[0] in texts[0].split("。")[first.second == "电费"]
    assert first.second_phrases[0] in first.reason
    assert first.second in decisions.review_causes[0].say(Language.CHINESE)


@given(st.text("停电没账单。；，另外 \x1e\x1fE3", max_size=60))
def test_reading_the_sides_changes_no_probability(fast, text):
    decision = fast.classify([text, "家里停电"])
    assert decision.empty[0] or decision.confidence[0] == pytest.approx(
        fast.predict_proba([text]).max(), abs=1e-5
    )
    assert "停电" in decision.reasons[1]


def test_categories_are_edited_without_training(fast, tmp_path):
    texts = ["家里停电", "账单不对", "申请新装", "你好，路灯不亮了"]
    before, merged = fast.predict_proba(texts), fast.renamed({"电费": "营业", "报装": "营业"})
    assert merged.predict_proba(texts)[:, 1] == pytest.approx(before[:, 1:].sum(axis=1), abs=1e-5)
    edited = fast.with_category("照明", "路灯不亮").without_categories(["报装"])
    edited.renamed({"停电": "故障"}).save(tmp_path / "m")
    decisions = Classifier.load(tmp_path / "m").classify(texts)
    assert [decisions.predicted[row] for row in (0, 1, 3)] == ["故障", "电费", "照明"]
    assert decisions.needs_review.tolist()[2:] == [True, True]
    assert decisions.confidence[2] < 0.1
    assert fast.classes_.tolist() == ["停电", "报装", "电费"]
    with pytest.raises(GongdanError, match="no category"):
        fast.renamed({"水费": "电费"})


def test_many_classes_train_in_bounded_memory():
    rows = history(1800, 0, classes=600, own_share=1)
    tracemalloc.start()
    model = fitted(rows)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 250 << 20
    assert model.score(*zip(*history(300, 1, classes=600, own_share=1), strict=True)) > 0.85


def test_the_shipped_samples_reach_their_floor(run):
    trained = run("train", SAMPLES / "history.csv", "-o", "m", "--json").json
    checked = run("evaluate", "m", SAMPLES / "checked.csv", "--json").json
    assert trained["accuracy"] > 0.85 and checked["accuracy"] > 0.8
    assert checked["routed_share"] > 0.5 and checked["routed_precision"] > 0.9
