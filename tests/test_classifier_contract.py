"""What every classification method must do."""

import pickle

import numpy as np
import pytest
from conftest import tickets
from sklearn.base import clone

from gongdan import Classifier
from gongdan.learning.registry import CLASSIFIERS

NEW = [*tickets(60, seed=5)[0], "", "停电还是电费", "申请" * 3, "无关的话", "\ud83d停电"]
# The tiny encoder starts from nothing and needs longer; ResNet-18 is full size, and gets less.
SETTINGS = {"bert": {"epochs": 20}, "bert-elm": {"epochs": 12}, "bert-forest": {"epochs": 12}}
SETTINGS["levy-elm"] = {"epochs": 8, "evaluations": 100}
SETTINGS |= {name: {"epochs": 3} for name in ("resnet", "resnet-bilstm")}


def history(model):
    # Its search uses up half of the held-out rows, and too few would promise no precision.
    return tickets(760 if model.method == "levy-elm" else 400)


@pytest.fixture(scope="module", params=CLASSIFIERS)
def trained(request, encoder):
    chosen = SETTINGS.get(request.param)
    model = Classifier(
        request.param, always_review=["触电", "E03"], encoder=encoder, settings=chosen
    )
    model.fit(*history(model))
    assert (model.method_ is None) == (request.param == "fast")
    return model


def test_it_learns(trained):
    texts, labels = tickets(200, seed=9)
    assert trained.score(texts, labels) > 0.95
    assert trained.classify(texts).needs_review.mean() < 0.3


def test_probabilities_agree_with_decisions(trained):
    texts = [text for text in NEW if text]
    chances, decisions = trained.predict_proba(texts), trained.classify(texts)
    assert chances.sum(axis=1) == pytest.approx(1)
    assert chances.max(axis=1) == pytest.approx(decisions.confidence, abs=1e-5)
    assert list(trained.classes_[chances.argmax(axis=1)]) == list(trained.predict(texts))


def test_saved_and_copied_models_agree(trained, tmp_path):
    trained.save(tmp_path / "模型")
    for copy in (Classifier.load(tmp_path / "模型"), pickle.loads(pickle.dumps(trained))):
        assert list(copy.classify(NEW)) == list(trained.classify(NEW))
    assert {path.suffix for path in (tmp_path / "模型").iterdir()} <= {
        ".json",
        ".safetensors",
        ".onnx",
    }


def test_the_same_seed_repeats(trained):
    if trained.method in ("resnet", "bert-elm"):
        pytest.skip("resnet-bilstm and levy-elm draw all that these do, and more")
    again = clone(trained).fit(*history(trained))
    assert np.array_equal(again.predict_proba(NEW), trained.predict_proba(NEW))


def test_a_text_gets_the_same_answer_in_any_batch(trained):
    alone = [trained.classify([text])[0] for text in NEW]
    assert (
        list(trained.classify(NEW * (2 if "resnet" in trained.method else 10)))[-len(NEW) :]
        == alone
    )


def test_width_case_and_script_change_nothing(trained):
    forms = [
        "10kv线路跳闸,账单不对",
        "１０ＫＶ線路跳閘，賬單不對",
        " 10kV线路\u200b跳闸,账单不对\n",
    ]
    assert len({row.tobytes() for row in trained.predict_proba(forms)}) == 1


def test_empty_off_topic_and_alarming_texts_need_review(trained):
    texts = [
        "",
        None,
        " ？ ",
        "床前明月光疑是地上霜",
        "lorem ipsum",
        "家里停电有人觸 電",
        "家里停电ｅ０３",
    ]
    assert trained.classify(texts).needs_review.all()
    assert trained.classify(tickets(100, seed=6)[0]).needs_review.mean() < 0.5
    assert len(trained.classify([])) == len(trained.predict([])) == 0


def test_the_end_of_a_very_long_text_counts(trained):
    filler = "你好，麻烦问下，请处理，谢谢。" * 300
    decisions = trained.classify([filler + "家里停电，线路跳闸", filler + "电费太高，账单不对"])
    if trained.method in ("fast", "accurate"):
        assert decisions.labels.tolist() == ["停电", "电费"]
    else:  # they have seen too little to find it
        assert decisions.confidence[0] != decisions.confidence[1]
    assert all(phrase in decisions.texts[0] for phrase in decisions.phrases[0])
