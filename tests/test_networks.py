"""The papers' networks and heads, against independent forms of the same arithmetic."""

import numpy as np
import pytest
import torch
from conftest import ASKS, CROPS, question_pairs, tickets
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import Ridge
from sklearn.metrics import f1_score, roc_auc_score
from torch import nn
from torch.nn import functional

from gongdan import CaseBase, Classifier, GongdanError, Matcher, find_repeats
from gongdan.learning.method_settings import FOR_MATCHERS
from gongdan.learning.registry import PAIR_BASELINES, PAIR_NETWORKS
from gongdan.methods.glove import co_occurrences, train_glove
from gongdan.methods.levy_elm.elm import ElmFitness
from gongdan.methods.levy_elm.forest import Forest
from gongdan.methods.networks.architectures.catalogue import pair_network, text_network
from gongdan.methods.networks.architectures.recurrent import TwoWay
from gongdan.methods.networks.network_training import tensors, trace
from gongdan.methods.networks.readers import FIRST_WORD, PAUSE, spoken
from gongdan.methods.networks.whole_word_masking import IGNORED, mask_words
from gongdan.studies.dense_bigru import VARIANTS
from gongdan.text import folding

WIDTH, WORDS = 40, 30
TEXT_NETWORKS = ["resnet-bilstm", "resnet", "textcnn", "textrnn", "bilstm"]


def built(name, **switches):
    torch.manual_seed(0)
    embedding = nn.Embedding(WORDS, WIDTH)
    if name.startswith("pair "):
        network = pair_network(name[5:], embedding, WIDTH, FOR_MATCHERS[name[5:]] | switches)
    else:
        network = text_network(name, embedding, WIDTH, 3)
    for module in network.modules():
        if isinstance(module, nn.BatchNorm2d):  # which start by switching their block off
            nn.init.uniform_(module.weight, 1, 2)
            nn.init.uniform_(module.bias, -0.5, 0.5)
    return network.eval()


def random_text(rng):
    sizes = rng.choice([1, 2, 3, 7, 12, 32], rng.integers(1, 4))
    return np.concatenate([[*rng.integers(FIRST_WORD, WORDS, size), PAUSE] for size in sizes])


@pytest.mark.parametrize("name", TEXT_NETWORKS + [f"pair {name}" for name in PAIR_NETWORKS])
@torch.no_grad()
def test_padding_neighbours_and_export_change_no_score(name):
    network, rng = built(name), np.random.default_rng(0)
    rows = [[random_text(rng) for _ in range(1 + name.startswith("pair"))] for _ in range(9)]
    rows.append([np.array([FIRST_WORD, PAUSE])] * len(rows[0]))
    alone = torch.cat([network(*tensors([row], "cpu"))[0] for row in rows]).numpy()
    inputs, lengths = tensors(rows, "cpu")
    together = network(functional.pad(inputs, (0, 5)), lengths)[0].numpy()
    tolerance = float(alone.std(axis=0).min()) / 200
    assert together == pytest.approx(alone, abs=tolerance)
    assert trace(network, rows[:2]).scores(rows) == pytest.approx(alone, abs=tolerance)


@settings(max_examples=8)
@given(st.integers(1, 32))
@torch.no_grad()
def test_the_stacked_resnet_is_a_plain_resnet_18(length):
    resnet = built("resnet").resnet

    def convolved(layer, image):
        kernel = torch.cat([layer.above.weight, layer.level.weight, layer.below.weight], 2)
        return layer.norm(functional.conv2d(image, kernel, padding=1))

    words = torch.randn(length, WIDTH)
    stem = resnet.stem[0].weight.transpose(1, 2)
    image = resnet.stem[1:](functional.conv2d(words[None, None], stem, stride=2, padding=3))
    for number, block in enumerate(resnet.blocks):
        residual = convolved(block.second, convolved(block.first, image).relu())
        image = (residual + block.shortcut(image)).relu()
        if number % 2:
            image = functional.max_pool2d(image, 2, ceil_mode=True)
    numbers = torch.tensor([[FIRST_WORD] * length + [PAUSE]])
    found = resnet(numbers, functional.pad(words, (0, 0, 0, 1))[None])[0].flatten()
    assert (stem.shape, len(resnet.blocks), image.shape[1]) == ((64, 1, 7, 7), 8, 512)
    assert functional.normalize(found, dim=0).numpy() == pytest.approx(
        functional.normalize(image.flatten(), dim=0).numpy(), abs=1e-5
    )


@torch.no_grad()
def test_two_way_is_a_bidirectional_gru():
    layer, reference = TwoWay(nn.GRU, 6, 4), nn.GRU(6, 4, batch_first=True, bidirectional=True)
    backwards = {f"{name}_reverse": value for name, value in layer.back.state_dict().items()}
    reference.load_state_dict(layer.ahead.state_dict() | backwards)
    vectors = torch.randn(1, 7, 6)
    found = layer(vectors, torch.arange(7)[None] < 5)[:, :5]
    assert torch.allclose(found, reference(vectors[:, :5])[0], atol=1e-6)


@pytest.mark.parametrize(
    ("variant", "inputs", "pooled"),
    [
        ("full model", [40, 440, 840, 1240, 1640], 200),
        ("no autoencoder", [40, 440, 840, 1240, 1640], 2040),
        ("no dense connections", [40, 400, 400, 400, 400], 200),
        ("no attention", [40, 240, 440, 640, 840], 200),
        ("plain stack with attention", [40, 400, 400, 400, 400], 400),
        ("plain stack", [40, 200, 200, 200, 200], 200),
    ],
)
def test_dense_bigru_has_the_papers_widths_and_trains_every_weight(variant, inputs, pooled):
    network, rng = built("pair dense-bigru", **VARIANTS[variant]), np.random.default_rng(0)
    assert [layer.ahead.input_size for layer in network.layers] == inputs
    assert network.output[0].weight.shape == (1000, 5 * pooled)
    rows, targets = [[random_text(rng), random_text(rng)] for _ in range(2)], torch.tensor([0, 1])
    numbers, lengths = tensors(rows, "cpu")
    loss = network.loss(numbers, lengths, targets)
    padded = network.loss(functional.pad(numbers, (0, 9)), lengths, targets)
    assert padded.item() == pytest.approx(loss.item(), abs=1e-6)
    loss.backward()
    assert all(weights.grad.any() for weights in network.parameters())


def test_sentences_end_at_pauses():
    assert spoken("电压3.5kV，没电了！！\n“谢谢”") == [
        "电压",
        "3.5kv",
        "，",
        "没电",
        "了",
        "，",
        "谢谢",
        "，",
    ]
    assert spoken("停电" * 70).count("，") == 3


def test_the_elm_is_ridge_regression_on_sigmoid_units():
    rng = np.random.default_rng(0)
    features = rng.normal(3, 2, (300, 12)).astype(np.float32)
    targets = (features[:, :3] + rng.normal(0, 1, (300, 3))).argmax(axis=1)
    fitness, point = ElmFitness(features, targets, 200, 3, 16), rng.uniform(-1, 1, 13 * 16)
    elm = fitness.machine(point)
    units = 1 / (1 + np.exp(-(features @ elm.hidden[:-1] + elm.hidden[-1])))
    expected = Ridge(200 * 1e-4 / 4).fit(units[:200], np.eye(3)[targets[:200]]).predict(units)
    assert elm.scores(features) == pytest.approx(expected, abs=2e-3)
    sides = (slice(200), slice(200, None))
    scores = [f1_score(targets[s], expected[s].argmax(axis=1), average="macro") for s in sides]
    assert fitness.fitness(point) == pytest.approx(np.mean(scores))
    plain, searched = fitness.searched("random", 1, 1, 0), fitness.searched("levy-cssa", 10, 200, 0)
    assert fitness.fitness(searched.best) == -searched.best_value > -plain.best_value


def test_the_stored_forest_votes_like_scikit_learn():
    rng = np.random.default_rng(0)
    features, targets = rng.normal(size=(260, 8)).astype(np.float32), rng.choice([0, 2, 3], 200)
    votes = np.exp(Forest.fit(features[:200], targets, 4, 15, 1).scores(features[200:])) - 0.5
    reference = RandomForestClassifier(15, random_state=1).fit(features[:200], targets)
    assert votes[:, [0, 2, 3]] == pytest.approx(
        15 * reference.predict_proba(features[200:]), abs=1e-4
    )


def test_a_frozen_encoder_is_not_trained(encoder):
    chosen = {"frozen": "是", "evaluations": 20, "search": "ssa"}
    model = Classifier("levy-elm", encoder=encoder, settings=chosen).fit(*tickets(300))
    assert model.summary_.chosen["epochs"] == 0
    assert model.score(*tickets(100, seed=3)) > 0.6


def test_glove_counts_and_brings_interchangeable_words_together():
    counts = co_occurrences([["a", "b", "c"], ["c", "a"]], ["a", "b", "c"]).toarray()
    assert counts.tolist() == [[0, 1, 1.5], [1, 0, 1], [1.5, 1, 0]]
    sentences = [[crop, "施肥", "浇水"] for crop in "瓜豆"] + [[x, "跳闸", "停电"] for x in "线表"]
    found = train_glove(sentences * 30, 0)
    vectors = dict(zip(found.words, found.vectors, strict=True))
    assert vectors["瓜"] @ vectors["豆"] > 0 > vectors["瓜"] @ vectors["线"]


@given(
    st.lists(st.lists(st.integers(2, 50), min_size=1, max_size=4), min_size=1), st.integers(0, 99)
)
def test_words_are_masked_whole(words, seed):
    ids, labels = mask_words(words, -7, 50, np.random.default_rng(seed))
    assert set(labels) != {IGNORED}
    for word in words:
        own, wanted = ids[: len(word)], labels[: len(word)]
        assert wanted == word or (own, set(wanted)) == (word, {IGNORED})
        assert own.count(-7) in (0, len(word))
        del ids[: len(word)], labels[: len(word)]
    assert ids == labels == []


def test_input_vectors_come_from_where_the_setting_says(encoder, tmp_path):
    def trained(**chosen):
        matcher = Matcher("probe", encoder=encoder, settings={"epochs": 1} | chosen)
        return matcher.fit(*question_pairs(400)).method_.reader

    (tmp_path / "glove.txt").write_text("苹果 1 0 0\n施肥 0 1 0\n", encoding="utf-8")
    assert trained(vectors=tmp_path / "glove.txt").words == ["苹果", "施肥"]
    plain, adapted = (trained(adapt=epochs).read(["苹果怎么施肥"])[0] for epochs in (0, 2))
    assert plain.shape == adapted.shape == (6, 32)
    assert not np.allclose(plain, adapted, atol=0.02)


@pytest.mark.parametrize(
    ("chosen", "cause"),
    [
        ({"layer": 2}, "no setting 'layer'"),
        ({"layers": 0}, "from 1 to 20"),
        ({"layers": "2.5"}, "whole number"),
        ({"epochs": "nan"}, "number from"),
        ({"dense": "perhaps"}, "true or false"),
        ({"vectors": "glvoe"}, "word2vec, glove"),
        ({"vectors": "glove", "adapt": 1}, "vectors=bert"),
    ],
)
def test_bad_settings(chosen, cause):
    with pytest.raises(GongdanError, match=cause):
        Matcher("dense-bigru", settings=chosen).fit(*question_pairs(20))


@pytest.fixture(scope="module")
def topic_vectors(tmp_path_factory):
    """Vectors for only the words that matter, from which a network learns in a few steps."""
    path, rng = tmp_path_factory.mktemp("vectors") / "words.txt", np.random.default_rng(0)
    lines = [" ".join([word, *map(str, rng.normal(size=64))]) for word in CROPS + ASKS]
    path.write_text("\n".join(lines), encoding="utf-8")
    return path


@pytest.fixture(scope="module")
def dense(topic_vectors, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dense")
    chosen = {"epochs": 4, "vectors": topic_vectors}
    Matcher("dense-bigru", settings=chosen).fit(*question_pairs(600)).save(folder)
    return folder


def learned_auc(matcher):
    """Of the network's own scores on new pairs, before any rule has had its say."""
    pairs, same = question_pairs(300, seed=7)
    scores = matcher.method_.scores(*map(list, zip(*pairs, strict=True)))
    return roc_auc_score(same, scores[:, 1] - scores[:, 0])


def test_dense_bigru_learns_at_its_default_shape(dense):
    assert learned_auc(Matcher.load(dense)) > 0.9


@pytest.mark.parametrize("method", [*PAIR_BASELINES, "probe"])
def test_every_baseline_learns_which_questions_are_the_same(method, topic_vectors):
    epochs = 15 if method == "bigru" else 4  # it must learn to carry a word to the text's end
    matcher = Matcher(method, settings={"epochs": epochs, "vectors": topic_vectors})
    assert learned_auc(matcher.fit(*question_pairs(600))) > 0.9


def test_a_saved_network_folds_as_it_was_trained_to(dense, monkeypatch):
    pairs = [("蘋果怎麼施肥", "苹果如何施肥"), ("水稻浇水", "苹果施肥")]
    before = Matcher.load(dense).method_.scores(*zip(*pairs, strict=True))
    changed = folding.fold_table().copy()
    changed[ord("苹")] = changed[ord("水")]
    monkeypatch.setattr(folding, "fold_table", lambda: changed)
    monkeypatch.setattr(folding, "_format_2_table", lambda: changed)
    assert folding.tidy("苹") == "水"
    assert np.array_equal(Matcher.load(dense).method_.scores(*zip(*pairs, strict=True)), before)


@pytest.mark.parametrize("name", ["textrnn", "bilstm", "pair dense-bigru"])
def test_on_a_graphics_card_recurrent_layers_run_in_float(name, monkeypatch):
    monkeypatch.setattr("gongdan.encoder.loop.device", lambda: torch.device("cuda"))
    network, seen = built(name), set()
    for layer in network.modules():
        if isinstance(layer, nn.RNNBase):
            layer.register_forward_pre_hook(
                lambda _, given: seen.add((given[0].dtype, torch.is_autocast_enabled("cpu")))
            )
    with torch.autocast("cpu", torch.bfloat16):
        network(*tensors([[np.array([FIRST_WORD, PAUSE])] * 2], "cpu"))
    assert seen == {(torch.float32, False)}


def test_attention_maps(dense, run, tmp_path):
    maps = Matcher.load(dense).attention("请问苹果如何施肥", "水稻浇水")
    assert maps.tokens == [["水稻", "浇水", "，"], ["请问", "苹果", "如何", "施肥", "，"]]
    assert [layer.shape for layer in maps.layers] == [(2, 3, 5)] * 5
    for looking, looked_at in maps.layers:
        assert [*looking.sum(axis=1), *looked_at.sum(axis=0)] == pytest.approx([1] * 8, abs=1e-5)
    assert all(0 < counts.sum() <= 200 for counts in maps.pooled)
    assert run("attention", dense, "<b>苹果施肥", "浇水13800138000", "-o", "a.html").code == 0
    page = (tmp_path / "a.html").read_text(encoding="utf-8")
    assert (page.count("<svg"), "13800138000" in page) == (10, False)
    Matcher().fit(*question_pairs(50)).save("fast")
    run("attention", "fast", "甲", "乙", "-o", "a.html").refused("dense-bigru")
    run("attention", dense, "甲", "？", "-o", "a.html").refused("words")


def test_dense_bigru_backs_ask_and_dedupe(dense, tmp_path):
    texts = ["苹果怎么施肥", "苹果如何施肥", "水稻怎么浇水"]
    assert find_repeats(texts, matcher=dense, threshold=0.5).tolist() == [1, 1, 2]
    with CaseBase.open(tmp_path / "b.db") as base:
        base.add([{"text": texts[0], "answer": "秋施"}, {"text": texts[2], "answer": "浅水"}])
        base.fit(matcher=dense)
        assert (base.ask(texts[1]).answer, base.ask("水稻怎么除草").answer) == ("秋施", None)
