import random

import numpy as np
import pytest
from conftest import tickets
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_matrix
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import f1_score
from sklearn.model_selection import cross_val_score
from sklearn.svm import LinearSVC

from gongdan import Classifier, GongdanError
from gongdan.classify.fast.recipe import FeatureMatrix, Recipe
from gongdan.classify.preparing import prepare
from gongdan.learning.metrics import score_labels, threshold_for
from gongdan.learning.svm import BIAS_SCALE, Rows, solve


def overlapping(count, seed, classes=8, own_share=0.3, stray=0.0):
    """Texts whose characters lean towards their class; returns true and given labels too."""
    rng = random.Random(seed)
    truth = [rng.randrange(classes) for _ in range(count)]

    def character(label):
        source = label if rng.random() < own_share else rng.randrange(classes)
        return chr(0x4E00 + 5 * source + rng.randrange(5))

    texts = ["".join(character(label) for _ in range(16)) for label in truth]
    return texts, truth, [rng.randrange(classes) if rng.random() < stray else t for t in truth]


def test_it_is_a_scikit_learn_estimator():
    texts, labels = tickets(90)
    assert cross_val_score(Classifier(), texts, labels, cv=3, scoring="neg_log_loss").min() > -0.3
    assert clone(Classifier(precision=0.9)).get_params()["precision"] == 0.9
    with pytest.raises(NotFittedError):
        Classifier().predict(texts)


def test_labels_keep_their_type(tmp_path):
    texts, labels = tickets(60)
    Classifier().fit(np.array(texts), np.array(labels) == "停电").save(tmp_path / "m")
    assert Classifier.load(tmp_path / "m").predict(["家里停电", "电费太高"]).tolist() == [
        True,
        False,
    ]


def test_negations_and_codes_decide():
    kinds = {
        "能启动": "正常",
        "不能启动": "故障",
        "报E03": "三",
        "报E30": "三十",
        "是10kV": "中压",
        "是110kV": "高压",
    }
    rows = [(f"{thing}{phrase}", kinds[phrase]) for thing in "甲乙丙丁戊己庚辛" for phrase in kinds]
    model = Classifier().fit(*zip(*rows, strict=True))
    decisions = model.classify([f"电机{phrase}" for phrase in kinds])
    assert decisions.labels.tolist() == list(kinds.values())
    assert "不能" in decisions.phrases[1][0]
    assert "10kV" in decisions.phrases[4][0]


@pytest.mark.parametrize("stray", [0.0, 0.3])
def test_routed_tickets_reach_the_precision_asked(stray):
    texts, _, labels = overlapping(6000, 0, own_share=0.35, stray=stray)
    model = Classifier(precision=0.95).fit(texts, labels)
    result = model.evaluate(*overlapping(4000, 1, own_share=0.35)[:2])
    figures = result.figures()
    assert figures["accuracy"] < 0.93 < figures["routed_precision"] < 0.99
    assert figures["routed_share"] == pytest.approx(model.summary_.routed_share, abs=0.07)
    assert result.confidence.mean() == pytest.approx(figures["accuracy"], abs=0.04)
    assert model.summary_.stray_label_share == pytest.approx(stray * 7 / 8, abs=0.04)


def test_repeats_do_not_inflate_the_estimate():
    texts, labels, _ = overlapping(150, 0, own_share=0)
    repeats = [text + ending for ending in ("", "。", " ", "！") for text in texts]
    summary = Classifier().fit(repeats, labels * 4).summary_
    assert summary.accuracy < 0.3
    assert summary.routed_share == 0


def test_dates_validate_on_the_latest_rows():
    texts, labels = tickets(200)
    changed = [{"停电": "电费", "电费": "报装", "报装": "停电"}[label] for label in labels[:40]]
    dates = ["2024/10/1"] * 40 + ["2024/9/1"] * 160
    summary = Classifier().fit(texts, changed + labels[40:], dates).summary_
    assert (summary.validation, summary.validation_rows, summary.accuracy) == ("latest", 40, 0)


def test_levels_give_a_path_that_exists():
    texts, labels = tickets(120)
    paths = [("故障" if label == "停电" else "营业", label) for label in labels]
    model = Classifier().fit(texts, paths)
    assert {tuple(path) for path in model.predict([*texts, "停电电费", "无关"])} == set(paths)
    assert model.classify(["账单不对"])[0].label == ("营业", "电费")
    assert model.score(texts, paths) == 1


def test_a_tiny_table_trains_and_says_what_it_could_not_measure():
    texts, labels = tickets(19)
    model = Classifier().fit([*texts, "电杆倒了", "没有标签", ""], [*labels, "隐患", None, "停电"])
    summary = model.summary_
    assert (summary.rows, summary.unlabelled_rows, summary.empty_rows) == (20, 1, 1)
    assert summary.accuracy is None
    assert "隐患" in summary.notes[-1]
    assert model.predict(["电杆倒了"])[0] == "隐患"
    assert model.classify(texts).needs_review.all()
    assert Classifier().fit(["停电", "电费"], ["a", "b"]).predict(["电费"])[0] == "b"


@pytest.mark.parametrize(
    ("options", "texts", "labels", "cause"),
    [
        ({}, ["停电", "断电"], ["a", "a"], "only one class"),
        ({}, ["停电", "断电"], ["a"], "2 texts"),
        ({}, "停电", ["a", "b"], "list of texts"),
        ({"precision": 95}, ["停电", "电费"], ["a", "b"], "between 0 and 1"),
        ({"method": "best"}, ["停电", "电费"], ["a", "b"], "fast"),
    ],
)
def test_bad_input(options, texts, labels, cause):
    with pytest.raises(GongdanError, match=cause):
        Classifier(**options).fit(texts, labels)


@given(st.lists(st.text("停电费ＡaB1.2 ，\u200b😀", max_size=30), min_size=1, max_size=6))
def test_the_kernel_scores_as_training_does(extra):
    texts, labels = tickets(30)
    examples = prepare(texts + extra, labels + ["停电"] * len(extra), None, 0).examples
    problem, rows = FeatureMatrix(examples, 0), np.arange(len(examples.texts))
    fit = problem.fit(rows[:31], Recipe(contrast=0.7, bayes=0.1))
    scores, familiarity = problem.model(fit).scores(examples.texts)
    assert scores == pytest.approx(problem.scores(fit, rows), abs=1e-4)
    assert familiarity == pytest.approx(problem.familiarity(fit, rows), abs=1e-4)


@given(st.integers(0, 1000))
def test_the_solver_agrees_with_liblinear(seed):
    rng = np.random.default_rng(seed)
    matrix, targets = csr_matrix(rng.random((30, 12)) < 0.3, dtype=float), np.arange(30) % 3
    ones = np.ones(30, np.float32), np.ones(12, np.float32)
    rows = Rows(matrix.indptr.astype(np.int64), matrix.indices.astype(np.uint32), *ones)
    signs = (2 * np.eye(16, dtype=np.float32) - 1)[targets]
    visits = np.concatenate([rng.permutation(30) for _ in range(200)])
    slack, emphasis = np.ones((30, 16), np.float32), np.ones((12, 16), np.float32)
    weights, bias = solve(rows, np.arange(30), visits, signs, slack, emphasis)
    reference = LinearSVC(C=0.5, intercept_scaling=BIAS_SCALE, tol=1e-8).fit(matrix, targets)
    assert pytest.approx(reference.coef_, abs=1e-3) == weights[:, :3].T
    assert bias[:3] == pytest.approx(reference.intercept_, abs=1e-3)


@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("abcd")), min_size=1))
def test_macro_f1_agrees_with_scikit_learn(pairs):
    truth, predicted = zip(*pairs, strict=True)
    expected = f1_score(truth, predicted, labels=sorted(set(truth)), average="macro")
    assert score_labels(truth, predicted).macro_f1 == pytest.approx(expected)


def test_a_threshold_never_splits_equal_confidences():
    confidence, right = np.array([0.9] * 20 + [0.8] * 10), np.array([1] * 25 + [0] * 5)
    assert threshold_for(confidence, right, 0.9) == 0.9
    assert threshold_for(confidence, right, 0.99) is None
