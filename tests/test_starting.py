"""Starting from category names and a pile: picking rows, training, and when routing may begin."""

import random
from pathlib import Path

import pytest
from conftest import read_csv, tickets, write_csv
from sklearn.base import clone

import gongdan
from gongdan import Classifier, GongdanError
from gongdan.classify.category_lists import Category, read_categories
from gongdan.classify.confusions import confused_pairs
from gongdan.classify.labelling import PICKED, RANDOM, Labelling
from gongdan.messages import Language

SAMPLES = Path(gongdan.__file__).parent / "samples"
NAMES = ["停电", "电费", "报装", "线路"]
WORDS = [
    "停电 跳闸 黑灯 熄灭 断了",
    "电费 账单 余额 扣款 发票",
    "报装 新户 增容 申请 开通",
    "线路 树障 杆塔 拉索 垂下",
]


def pile(count, seed=0):
    """Only a word in five of a category is its name, so the pile must teach the others."""
    rng, texts = random.Random(seed), []
    for number in (numbers := rng.choices(range(4), k=count)):
        filler = [chr(0x8000 + rng.randrange(150)) for _ in range(5)]
        texts.append("".join(rng.sample(rng.sample(WORDS[number].split(), 2) + filler, 7)))
    return texts, [NAMES[number] for number in numbers]


TEXTS, TRUTH = pile(700)
NOTHING = [None] * len(TEXTS)


def test_names_and_a_pile_classify_but_route_nothing(tmp_path):
    model = clone(Classifier(categories=NAMES)).fit(TEXTS, NOTHING)
    model.save(tmp_path / "m")
    loaded = Classifier.load(tmp_path / "m")
    assert loaded.score(*pile(300, 1)) > 0.9
    assert loaded.predict(["账单余额"])[0] == "电费"
    assert loaded.classify(TEXTS).needs_review.all()
    assert [entry.name for entry in loaded.categories] == NAMES
    assert "随机抽取" in loaded.summary_.messages[-1].say(Language.CHINESE)


def test_descriptions_say_what_a_name_does_not():
    described = {f"第{n}组": words for n, words in zip("一二三四", WORDS, strict=True)}
    model = Classifier(categories=described).fit(TEXTS)
    assert model.predict(["账单扣款", "树障杆塔"]).tolist() == ["第二组", "第四组"]


def test_the_shipped_history_is_sorted_by_its_names_alone():
    rows = read_csv(SAMPLES / "history.csv")
    texts, truth = [row["受理内容"] for row in rows], [row["二级分类"] for row in rows]
    assert Classifier(categories=sorted(set(truth))).fit(texts).score(texts, truth) > 0.55


@pytest.mark.parametrize(
    ("how", "routes"), [(RANDOM, True), (PICKED, False), ("guess", False), (None, False)]
)
def test_only_randomly_drawn_rows_support_routing(how, routes):
    labels, drawn = TRUTH[:120] + NOTHING[120:], [how] * 120 + NOTHING[120:]
    model = Classifier(categories=NAMES).fit(TEXTS, labels, drawn=drawn)
    figures = model.evaluate(*pile(300, 1)).figures()
    assert figures["accuracy"] > 0.95
    assert figures["routed_share"] > 0.7 if routes else figures["routed_share"] == 0


def test_passing_over_random_rows_does_not_pay():
    model = Classifier(categories=NAMES)
    model.fit(TEXTS, TRUTH[:100] + NOTHING[100:], drawn=[RANDOM] * 200 + NOTHING[200:])
    assert model.rules_.threshold is None
    assert "100 rows were drawn at random and have no label" in model.summary_.notes[0]


def test_a_whole_history_trains_as_without_names_and_suggests_a_rowless_category():
    texts, labels = tickets(200)
    plain = Classifier().fit(texts, labels)
    listed = Classifier(categories=["停电", "电费", "报装", "路灯"]).fit(texts, labels)
    assert listed.rules_.threshold == plain.rules_.threshold
    decisions = listed.classify(["家里停电", "你好，路灯坏了"])
    assert (decisions.predicted, decisions.needs_review.tolist()) == (
        ["停电", "路灯"],
        [False, True],
    )


def test_labelling_goes_on_until_routing_is_supported():
    labelling, labels, drawn = Labelling(TEXTS + TEXTS[:50], NAMES), [None] * 750, [None] * 750
    first = labelling.pick(labels, k=10)
    assert {TRUTH[one.row] for one in first if one.drawn == PICKED} == set(NAMES)
    assert sum(one.suggestions[0] == TRUTH[one.row] for one in first) >= 8
    others = labelling.pick(labels, besides=[one.row for one in first])
    assert not {one.row for one in first} & {one.row for one in others}
    assert labelling.estimate(labels).accuracy is None
    while labelling.estimate(labels, drawn).more_random_rows:
        for row, how, _ in labelling.pick(labels, drawn, 50):
            assert labels[row] is None and row < 700
            labels[row], drawn[row] = TRUTH[row], how
    estimate = labelling.estimate(labels, drawn)
    assert estimate.is_fair and estimate.accuracy > 0.95 and not estimate.still_helps
    assert 40 < estimate.random_rows == drawn.count(RANDOM) < 100
    assert labelling.guesses(labels)[700:] == TRUTH[:50]
    assert all(line.say(language) for line in estimate.messages for language in Language)
    assert Classifier(categories=NAMES).fit(labelling.texts, labels, drawn=drawn).rules_.threshold


def test_a_pile_too_large_to_hold_still_uses_every_label(monkeypatch):
    monkeypatch.setattr("gongdan.classify.pile._MOST_ROWS", 200)
    labelling, labels = Labelling(TEXTS, NAMES), TRUTH[:100] + NOTHING[100:]
    assert labelling.estimate(labels).labelled == 100
    assert min(one.row for one in labelling.pick(labels)) >= 100
    assert sum(map(str.__eq__, labelling.guesses(labels), TRUTH)) > 650


def test_unfamiliar_rows_and_confused_pairs():
    labelling = Labelling([*TEXTS, "噪音扰民", "夜间噪音"], NAMES)
    assert set(labelling.unfamiliar(TRUTH[:100] + [None] * 602)[:2]) == {700, 701}
    truth, said = list("a" * 10 + "b" * 10 + "c" * 50), list("ab" * 10 + "a" * 3 + "c" * 47)
    assert confused_pairs(truth, said) == [("a", "b", 10, 0.5)]


def test_from_a_pile_to_routing_by_command(run, tmp_path):
    truth = dict(zip(TEXTS, TRUTH, strict=True))
    write_csv(tmp_path / "pile.csv", ["内容", "区域"], [(t, "东西"[len(t) % 2]) for t in TEXTS])
    (tmp_path / "names.txt").write_text("停电\n电费：账单\n\n报装\n线路\n", encoding="gbk")
    given, rounds = ["pile.csv", "--categories", "names.txt"], []
    for name, more in (("1.csv", []), ("2.csv", ["--random", "-k", 90])):
        assert run("pick", *given, "-o", name, *more, *rounds).code == 0
        rows = read_csv(tmp_path / name)
        assert list(rows[0]) == ["内容", "区域", "suggested", "label", "drawn"]
        assert not any(row["label"] for row in rows)
        filled = [(row | {"label": truth.pop(row["内容"])}).values() for row in rows]
        write_csv(tmp_path / name, list(rows[0]), filled)
        run("pick", *given, "-o", name, *rounds).refused("labels that", "--labelled")
        rounds += ["--labelled", name]
        threshold = run("train", *given, "-o", "m", *rounds, "--json").json["threshold"]
        assert (threshold is not None) == bool(more)
    assert run("train", "pile.csv", "-o", "m", *rounds, "--json").json["classes"] == 4

    write_csv(tmp_path / "cut.csv", list(rows[0])[:-1], [list(row)[:-1] for row in filled])
    assert run("train", "cut.csv", "-o", "cut", "--json").json["threshold"] is None
    run("classify", "m", "pile.csv", "-o", "out.csv")
    guessed = run("train", "out.csv", "-o", "own", "--label", "predicted", "--json")
    assert guessed.json["threshold"] is None


def test_a_table_of_categories(tmp_path):
    rows = [("1", "故障", "停电", "没电", "抢修班"), ("2", "营业", "电费", "", "营业厅")]
    write_csv(tmp_path / "c.csv", ["序号", "一级分类", "二级分类", "说明", "承办部门"], rows)
    listed = read_categories(tmp_path / "c.csv")
    assert listed == [Category("故障/停电", "没电", "抢修班"), Category("营业/电费", "", "营业厅")]
    model = Classifier(categories=listed).fit(TEXTS, [("故障", "停电"), *NOTHING[1:]])
    assert model.classify(["电费账单"])[0].label == ("营业", "电费")
    write_csv(tmp_path / "bare.csv", ["停电"], [["电费"]])
    assert read_categories(tmp_path / "bare.csv") == [Category("停电"), Category("电费")]


@pytest.mark.parametrize(
    ("names", "rows", "label", "cause"),
    [
        (NAMES, 50, "水费", "not in the list of categories: 水费"),
        (["停电", " "], 50, None, "Category 2 in the list has no name"),
        (["停电", "ＥＴＣ", "etc"], 50, None, "more than once: ＥＴＣ, etc"),
        (["停电"], 50, None, "needs from 2"),
        (NAMES, 5, None, "only 5 different texts"),
        (None, 50, None, "no labelled text"),
    ],
)
def test_a_bad_start_gets_a_clear_message(names, rows, label, cause):
    with pytest.raises(GongdanError, match=cause):
        Classifier(categories=names).fit(TEXTS[:rows], [label, *NOTHING[1:rows]])


def test_an_encoder_helps_to_guess_and_is_not_needed_after(encoder, tmp_path):
    texts, labels = tickets(200)
    model = Classifier("accurate", categories=NAMES[:3], encoder=encoder)
    model.fit(texts, labels[:40] + [None] * 160).save(tmp_path / "m")
    assert model.chosen_["encoder"] and not list((tmp_path / "m").glob("*.onnx"))
    assert Classifier.load(tmp_path / "m").score(*tickets(100, 3)) > 0.9
