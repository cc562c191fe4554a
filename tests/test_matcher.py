"""What every matching method must do, and the matcher's commands."""

import numpy as np
import pytest
from conftest import question_pairs, read_csv, tickets, write_csv
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_score

from gongdan import Matcher
from gongdan.learning.registry import MATCHERS, PAIR_NETWORKS
from gongdan.match.pairs import labelled_pairs

NEW, NEW_LABELS = question_pairs(120, seed=1)
_PAIRS, _LABELS = question_pairs(600)
_UNRELATED = [(pair[0], ticket) for pair, ticket in zip(_PAIRS, tickets(200)[0], strict=False)]
TRAINING = _PAIRS + _UNRELATED, _LABELS + [0] * len(_UNRELATED)
HEADER = ["text1", "text2", "label"]


@pytest.fixture(scope="module", params=MATCHERS)
def trained(request, encoder):
    chosen = {"epochs": 3, "vectors": "tf-idf"} if request.param in PAIR_NETWORKS else None
    if request.param == "dense-bigru":
        chosen |= {"epochs": 12, "layers": 1}
    return Matcher(request.param, encoder=encoder, settings=chosen).fit(*TRAINING)


def test_it_learns(trained):
    pairs = [("苹果怎么施肥", "苹果如何施肥"), ("苹果怎么施肥", "家里停电")]
    assert trained.predict(pairs).tolist() == [1, 0]
    # The others learn only a threshold, or need thousands of pairs to tell near misses apart.
    if trained.method in ("fast", "accurate", "dense-bigru"):
        assert trained.score(NEW, NEW_LABELS) > 0.9
    same = [pair for pair, label in zip(NEW, NEW_LABELS, strict=True) if label]
    unrelated = [(pair[0], ticket) for pair, ticket in zip(same, tickets(99, 4)[0], strict=False)]
    chances = trained.predict_proba(same + unrelated)[:, 1]
    assert roc_auc_score([1] * len(same) + [0] * len(same), chances) > 0.9


def test_the_model_itself_learns_whatever_the_rules_do(trained):
    same = [pair for pair, label in zip(NEW, NEW_LABELS, strict=True) if label]
    unrelated = [(pair[0], ticket) for pair, ticket in zip(same, tickets(99, 4)[0], strict=False)]
    learns_near_misses = trained.method in ("fast", "accurate", "dense-bigru")
    different = [pair for pair, label in zip(NEW, NEW_LABELS, strict=True) if not label]
    for others in (unrelated, different)[: 1 + learns_near_misses]:
        scores = trained.method_.scores(*map(list, zip(*same, *others, strict=True)))
        assert roc_auc_score([1] * len(same) + [0] * len(others), scores[:, 1] - scores[:, 0]) > 0.9


def test_shuffled_labels_teach_nothing():
    shuffled = np.random.default_rng(0).permutation(_LABELS)
    assert Matcher().fit(_PAIRS, shuffled).score(NEW, NEW_LABELS) < 0.75


def test_training_again_keeps_the_method_options_and_columns(run, tmp_path):
    rows = [(*pair, "备注", label) for pair, label in zip(*question_pairs(80), strict=True)]
    write_csv(tmp_path / "p.csv", ["甲", "乙", "丙", "丁"], rows)
    columns = ["--text1", "甲", "--text2", "乙", "--label", "丁"]
    run("train-matcher", "p.csv", "-o", "m", *columns, "--method", "fused-similarity", "--seed", 7)
    assert "fused-similarity" in run("train-matcher", "p.csv", "-o", "m").out
    again = Matcher.load(tmp_path / "m").fit(*question_pairs(80))
    assert (again.method, again.seed, again.columns_) == ("fused-similarity", 7, ["甲", "乙", "丁"])
    assert "Trained fast" in run("train-matcher", "p.csv", "-o", "m", "--method", "fast").out


def test_a_loaded_matcher_has_its_training_options(trained, encoder, tmp_path):
    trained.save(tmp_path / "m")
    assert Matcher.load(tmp_path / "m").get_params() == trained.get_params() | {
        "encoder": str(encoder.resolve())
    }


def test_saving_and_the_seed_repeat_the_scores(trained, tmp_path):
    trained.save(tmp_path / "m")
    for twin in (Matcher.load(tmp_path / "m"), clone(trained).fit(*TRAINING)):
        assert np.array_equal(twin.predict_proba(NEW), trained.predict_proba(NEW))


def test_a_pair_gets_the_same_score_in_any_batch(trained):
    alone = np.vstack([trained.predict_proba([pair]) for pair in NEW])
    assert np.array_equal(trained.predict_proba(NEW * 3)[-len(NEW) :], alone)


def test_only_fused_similarity_depends_on_the_order(trained):
    swapped = trained.predict_proba([pair[::-1] for pair in NEW])
    assert np.array_equal(swapped, trained.predict_proba(NEW)) != (
        trained.method == "fused-similarity"
    )


def test_empty_equal_and_very_long_texts(trained):
    pairs = [("", ""), ("苹果怎么施肥", None), ("？", "？"), ("蘋果怎麼施肥？", "苹果怎么施肥")]
    assert trained.predict_proba(pairs)[:, 1].tolist() == [0, 0, 0, 1]
    assert 0 <= trained.predict_proba([("苹果怎么施肥" * 900, "水稻浇水" * 900)])[0, 1] <= 1
    assert trained.predict([]).shape == (0,)


def test_a_negation_or_code_alone_makes_a_pair_different(trained):
    pairs = [
        ("电机能启动", "电机不能启动"),
        ("故障码E01", "故障码E07"),
        ("五味子黑斑病怎么防治", "五味子果腐病怎么防治"),
        ("10kV线路停电", "35kV线路停电"),
    ]
    assert not trained.predict(pairs).any()


def test_it_is_a_scikit_learn_estimator():
    pairs, labels = question_pairs(400)
    assert cross_val_score(Matcher(), np.array(pairs), labels, cv=2, scoring="roc_auc").min() > 0.9
    spelled = Matcher().fit(pairs, ["否是"[label] for label in labels])
    assert spelled.predict([("苹果怎么施肥", "苹果如何施肥")]).tolist() == ["是"]


@given(st.lists(st.tuples(st.integers(0, 40), st.integers(0, 40)), min_size=2, max_size=60))
def test_no_question_is_on_both_sides_of_a_split(links):
    firsts, seconds = [f"问{a}" for a, _ in links], [f"问{b}？" for _, b in links]
    for split in labelled_pairs(firsts, seconds, np.arange(len(links)) % 2, 0).splits:
        train, test = ({question for row in rows for question in links[row]} for rows in split)
        assert train
        assert not train & test


@pytest.mark.parametrize("spelling", [("0", "1"), ("FALSE", "True"), ("否", "是")])
def test_the_commands(run, tmp_path, spelling):
    rows = [(*pair, spelling[label]) for pair, label in zip(*question_pairs(400), strict=True)]
    write_csv(tmp_path / "p.csv", ["问题1", "问题2", "是否相同"], [*rows, ("甲", "乙", "")])
    assert run("train-matcher", "p.csv", "-o", "m", "--json").json["skipped_rows"] == 1
    assert run("evaluate", "m", "p.csv", "--report", "r.html", "--json").json["accuracy"] > 0.95
    new = [("苹果怎么施肥", "苹果如何施肥"), ("苹果怎么施肥", "水稻怎么施肥"), ("", "苹果")]
    run("match", "m", write_csv(tmp_path / "n.csv", HEADER[:2], new), "-o", "o.csv")
    assert [row["duplicate"] for row in read_csv(tmp_path / "o.csv")] == ["true", "false", "false"]


def test_bad_pairs(run, model, tmp_path):
    write_csv(tmp_path / "odd.csv", HEADER, [("甲", "乙", "1"), (), ("丙", "丁", "也许")])
    write_csv(tmp_path / "one.csv", HEADER, [("甲", "乙", "1"), ("丙", "丁", "是")])
    write_csv(tmp_path / "two.csv", HEADER, [("甲", "乙", "1"), ("丙", "丁", "0")])
    run("train-matcher", "odd.csv", "-o", "m").refused("Row 4", "也许")
    run("train-matcher", "one.csv", "-o", "m").refused("labelled yes")
    run("train-matcher", "two.csv", "-o", model).refused("classifier")
    run("match", model, "two.csv", "-o", "o.csv").refused("classifier")
    assert "too few" in run("train-matcher", "two.csv", "-o", "m").out


def test_the_fused_similarity_study(run, tmp_path):
    rows = [(*pair, label) for pair, label in zip(*question_pairs(80), strict=True)]
    table = run(
        "study", "fused-similarity", write_csv(tmp_path / "p.csv", HEADER, rows), "--json"
    ).json
    assert {"fused, jaccard", "without order", "method 2 (sif)"} <= {r["variant"] for r in table}
    for row in table:
        assert sum(row[name] for name in ("score 0", "to 0.6", "to 0.8", "to 1")) == pytest.approx(
            1
        )
    write_csv(tmp_path / "c.csv", ["id", "text"], [("a", "发动机冒黑烟"), ("b", "变压器漏油")])
    write_csv(tmp_path / "q.csv", ["text", "relevant"], [("变压器漏油", "b"), ("小鸟", "a")])
    table = run("study", "fused-similarity", "c.csv", "--queries", "q.csv", "--json").json
    assert table[0]["MRR@10"] == table[-1]["MRR@10"] == 0.5


def test_pairs_that_all_share_a_question_cannot_check_accurate(run, encoder, tmp_path):
    rows = [("苹果怎么施肥", f"问题{number}", number % 2) for number in range(200)]
    pairs = write_csv(tmp_path / "p.csv", HEADER, rows)
    outcome = run("train-matcher", pairs, "-o", "m", "--method", "accurate", "--encoder", encoder)
    outcome.refused("different labelled rows", "--method fast")
