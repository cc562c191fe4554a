import random

import numpy as np
import pytest
from conftest import tickets
from scipy.spatial import distance

from gongdan import CaseBase
from gongdan.bundle import Bundle
from gongdan.learning.method_settings import WORD_MEASURES
from gongdan.methods.fused.scorer import FusedScorer
from gongdan.methods.fused.soft_cosine import align, order_factor
from gongdan.methods.fused.word_measures import FusedSettings, WordSpace
from gongdan.methods.word_vectors import WordVectors
from gongdan.text import folding
from gongdan.text.dictionary import Dictionary
from gongdan.text.words import tagged_words

WORDS = ["发动机", "冒", "黑烟", "内燃机", "出现", "小鸟"]
TABLE = np.eye(6)
TABLE[0, 3] = TABLE[3, 0] = 0.7
TABLE[1, 4] = TABLE[4, 1] = 0.4
TABLE[0, 5] = TABLE[5, 0] = 0.2
VECTORS = WordVectors(WORDS, np.linalg.cholesky(TABLE))


def scorer(**settings):
    terms = Dictionary(["黑烟"])
    return FusedScorer(
        VECTORS, settings=FusedSettings(**{"word_threshold": 0} | settings), dictionary=terms
    )


def test_the_papers_example_by_hand():
    # The query has nouns and a verb, so they rank first and second: 1 and 0.8.
    found = scorer().explain("发动机冒黑烟", "内燃机出现了黑烟")
    assert found.score == pytest.approx((0.7 + 0.8 * 0.8 * 0.4 + 1) / (2 + 0.8 * 0.8))
    assert [pair[:2] for pair in found.aligned] == [("发动机", "内燃机"), ("黑烟", "黑烟")]
    assert (found.order, found.swaps) == (1, 0)
    pair = "发动机冒黑烟", "内燃机出现了黑烟"
    assert scorer(part_of_speech=False).similarity(*pair) == pytest.approx(2.1 / 3)
    assert scorer(word_threshold=0.5).similarity(*pair) == pytest.approx(1.7 / 2.64)
    assert scorer().similarity("发动机冒黑烟", "小鸟在天上飞") == 0
    assert scorer(order=False).similarity("发动机冒黑烟", "小鸟在天上飞") > 0


def test_a_saved_scorer_folds_as_it_was_fitted_to(monkeypatch):
    pair, bundle = ("發動機冒黑煙", "内燃机出现了黑烟"), Bundle("matcher")
    before = scorer().similarity(*pair)
    scorer().save(bundle)
    changed = folding.fold_table().copy()
    changed[ord("煙")] = changed[ord("鸟")]
    monkeypatch.setattr(folding, "fold_table", lambda: changed)
    assert scorer().similarity(*pair) != pytest.approx(before)
    assert FusedScorer.load(bundle).similarity(*pair) == pytest.approx(before)


def test_a_class_missing_from_the_query_gets_its_floor():
    expected = 1 / np.sqrt(1 + 0.5**2)
    assert scorer().explain("发动机", "发动机冒").soft_cosine == pytest.approx(expected)


def test_word_order_matters():
    pair = "那些上海来的小朋友很热情", "那些小朋友来上海很热情"
    assert scorer().explain(*pair).swaps == 3
    assert scorer().similarity(*pair) < 0.7 < scorer(order=False).similarity(*pair)


@pytest.mark.parametrize(
    ("partners", "expected"),
    [([0, -1, 2], (1, 0)), ([-1, -1], (0, 0)), ([2, 1, 0], (0.5, 3)), ([4, -1, -1, -1], (0.5, 0))],
)
def test_the_order_factor(partners, expected):
    assert order_factor(np.array(partners)) == expected


def test_alignment_is_one_to_one_and_best_first():
    alikeness = np.array([[0.8, 0.9], [0.6, 0.7], [0.5, 0.5]], np.float32)
    assert align(alikeness, np.array([0, 1, 2], np.int32)).tolist() == [1, 0]
    assert align(alikeness, np.array([0, 2], np.int32)).tolist() == [-1, 0]


def test_the_word_measures():
    vectors = np.random.default_rng(0).normal(size=(40, 5))
    words = ["发动机", "内燃机", "离合器", *map(chr, range(0x4E00, 0x4E25))]
    inverse = np.linalg.inv(np.cov(vectors, rowvar=False, bias=True))
    expected = {
        "cosine": [1 - distance.cosine(vectors[0], v) for v in vectors[1:3]],
        "jaccard": [0.2, 0],
        "euclidean": [1 / (1 + distance.euclidean(vectors[0], v)) for v in vectors[1:3]],
        "mahalanobis": [
            1 / (1 + distance.mahalanobis(vectors[0], v, inverse)) for v in vectors[1:3]
        ],
    }
    for measure, values in expected.items():
        space = WordSpace(WordVectors(words, vectors), measure)
        found = space.compare(space.points(words[:1]), space.points(words[1:3]))
        assert found[:, 0] == pytest.approx(values, abs=1e-5)


def test_negations_and_codes_survive_segmenting():
    words = [word.text for word in tagged_words("ＧＷ４－１２６的电机不转了", Dictionary())]
    assert "".join(words) == "gw4-126电机不转"
    assert words[0] == "gw4-126"
    assert scorer(measure="jaccard").similarity("E01", "E07") == 0


@pytest.mark.parametrize(
    ("method", "measure"),
    [
        *(("fused-similarity", m) for m in WORD_MEASURES),
        ("soft-cosine", "cosine"),
        ("sif", "cosine"),
    ],
)
def test_a_base_ranks_as_a_loop_over_the_pairs_does(tmp_path, method, measure):
    texts, settings = tickets(150)[0], FusedSettings(measure)
    pair_scorer = FusedScorer.fit(texts, settings.for_method(method))
    with CaseBase.open(tmp_path / "b.db") as base:
        base.add(texts)
        base.fit(method, settings={"measure": measure})
        base.add(["电表箱冒烟", "。"])
        base.remove([case.id for case in random.Random(0).sample(list(base)[:150], 20)])
    with CaseBase.open(tmp_path / "b.db") as base:
        for query in ["家里突然停电了", "电表箱缴费失败", "的"]:
            scores = sorted((pair_scorer.similarity(query, c.text) for c in base), reverse=True)
            hits = base.search(query)
            assert [hit.score for hit in hits] == pytest.approx(
                [s for s in scores[:10] if s], abs=1e-4
            )
            for hit in hits:
                assert hit.explanation["score"] == pytest.approx(hit.score, abs=1e-4)


def test_vectors_from_a_file_and_the_explanation_shown(run, tmp_path):
    lines = [" ".join([w, *map(str, v)]) for w, v in zip(WORDS, VECTORS.vectors, strict=True)]
    (tmp_path / "词向量.txt").write_text("\n".join(["6 6", *lines, ""]), encoding="utf-8")
    (tmp_path / "cases.txt").write_text("内燃机出现了黑烟\n小鸟在天上飞\n", encoding="utf-8")
    run("cases", "add", "b", "cases.txt")
    fit = ["cases", "fit", "b", "--method", "fused-similarity", "--vectors"]
    run(*fit, "cases.txt").refused("not a word2vec file")
    assert run(*fit, "词向量.txt").code == 0
    shown = run("search", "b", "发动机").out
    assert "发动机~内燃机 0.70" in shown
    assert "小鸟" not in shown
    assert run("search", "b", "小鸟", "--method", "fast", "--json").json[0]["explanation"] == {}
