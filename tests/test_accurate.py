import json
import os
import random
import socket
import subprocess
import sys
import time

import numpy as np
import pytest
import torch
from conftest import question_pairs, read_csv, tickets, write_csv
from hypothesis import given
from hypothesis import strategies as st

from gongdan import CaseBase, Classifier, GongdanError
from gongdan.encoder import loop
from gongdan.encoder.layouts import LAYOUTS
from gongdan.encoder.pretrained import Encoder
from gongdan.encoder.stage import best_of_windows


@pytest.fixture(scope="module")
def loaded(encoder):
    return Encoder(encoder)


def tallies(count, seed):
    """Texts whose class is their commoner character. The n-grams present hardly show it."""
    rng = random.Random(seed)
    labels = [rng.random() < 0.5 for _ in range(count)]
    characters = ["停" * 24 + "费" * 16 if label else "停" * 16 + "费" * 24 for label in labels]
    return ["".join(rng.sample(text, 40)) for text in characters], labels


def test_the_encoder_learns_what_fast_cannot(encoder):
    fast = Classifier().fit(*tallies(1000, 0))
    accurate = Classifier("accurate", encoder=encoder).fit(*tallies(1000, 0))
    assert fast.score(*tallies(500, 1)) < 0.7
    assert accurate.score(*tallies(500, 1)) > 0.8


@pytest.mark.parametrize("kind", LAYOUTS)
@pytest.mark.parametrize("quantised", [True, False])
def test_every_architecture_exports_to_the_same_outputs(make_encoder, monkeypatch, kind, quantised):
    if not quantised:
        monkeypatch.setattr("gongdan.encoder.export._QUANTISED_TOLERANCE", 0)
    model = Encoder(make_encoder(kind, initializer_range=0.1))
    model.tags.data.normal_(std=0.1)
    pairs = question_pairs(30)[0]
    pieces = model.tokens.pairs(*zip(*pairs, strict=True)) + model.tokens.windows(["停电" * 99])[0]
    served, number_format = model.export(pieces)
    assert number_format == ("int8" if quantised else "float")
    with torch.no_grad():
        expected = model(pieces).numpy()
    together = served.run(pieces)
    assert together == pytest.approx(expected, abs=0.1 if quantised else 1e-4)
    alone = np.vstack([served.run([piece]) for piece in pieces])
    assert alone == pytest.approx(together, abs=0 if quantised else 1e-5)


def test_a_sentence_encoder_keeps_its_own_pooling(make_encoder):
    folder = make_encoder()
    (folder / "1_Pooling").mkdir()
    (folder / "1_Pooling" / "config.json").write_bytes(b'{"pooling_mode_cls_token": true}')
    model = Encoder(folder)
    pieces = model.tokens.windows(["家里停电", "电费太高"])[0]
    first_tokens = model.body(torch.tensor([p.ids for p in pieces])).last_hidden_state[:, 0]
    assert model.export(pieces)[0].run(pieces) == pytest.approx(
        first_tokens.detach().numpy(), abs=0.05
    )


@given(st.integers(0, 700))
def test_windows_cover_a_text_to_its_last_token(loaded, length):
    text = "".join(random.Random(length).choices("停电费太高账单不对", k=length))
    (ids,), (pieces, _) = loaded.tokens.plain([text]), loaded.tokens.windows([text])
    overlap = (loaded.tokens.longest - 2) // 10
    rebuilt = pieces[0].ids[1:-1] + [t for piece in pieces[1:] for t in piece.ids[1 + overlap : -1]]
    assert rebuilt == ids
    assert max(len(piece.ids) for piece in pieces) <= loaded.tokens.longest


def test_any_window_can_decide():
    scores = np.array([[1, 0], [1, 0], [0, 5], [2, 0]])
    assert best_of_windows(scores, np.array([0, 3, 4])).tolist() == [[1, 5], [2, 0]]


def test_training_stops_early_with_the_best_weights():
    model, scores, seen = torch.nn.Linear(1, 1), iter([1, 3, 2, 2, 9]), []

    def validate():
        seen.append(model.bias.item())
        return next(scores)

    plan = loop.TrainingPlan(epochs=10, learning_rate=0.01, batch_size=2)
    assert loop.train(model, lambda rows: model.bias.sum(), [1] * 4, plan, validate) == 4
    assert model.bias.item() == seen[1] != seen[3]


@pytest.mark.parametrize("claimed", [False, True])
def test_an_old_driver_falls_back_to_the_cpu(monkeypatch, request, claimed):
    """Such a driver lists its card, and fails either at once or at the first kernel."""

    def too_old(*_):
        raise RuntimeError("The NVIDIA driver on your system is too old")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: claimed)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    for name in ("_lazy_init", "get_rng_state"):
        monkeypatch.setattr(torch.cuda, name, too_old)
    loop.device.cache_clear()
    request.addfinalizer(loop.device.cache_clear)
    model = torch.nn.Linear(1, 1)
    with loop.seeded(0):
        before = model.bias.item()
        loop.train(model, lambda rows: model.bias.sum(), [1], loop.TrainingPlan(1, 0.01))
    assert (model.bias.device.type, model.bias.item() < before) == ("cpu", True)


def test_a_deadline_ends_training():
    model = torch.nn.Linear(1, 1)
    plan = loop.TrainingPlan(epochs=10, learning_rate=0.01, batch_size=1, deadline=time.monotonic())
    assert loop.train(model, lambda rows: model.bias.sum(), [1] * 4, plan) == 0.25


def test_a_spent_time_budget_still_gives_a_model_as_good_as_fast(encoder):
    model = Classifier("accurate", encoder=encoder, time_budget=0.01).fit(*tickets(300))
    assert model.summary_.chosen.get("epochs", 0) < 1
    assert model.score(*tickets(100, seed=1)) == 1


def test_an_encoder_that_does_harm_is_left_out(encoder, tmp_path, monkeypatch):
    monkeypatch.setattr("gongdan.encoder.gate.Gate.blend", lambda _, linear, *__: -linear)
    Classifier("accurate", encoder=encoder, time_budget=0.01).fit(*tickets(300)).save(
        tmp_path / "m"
    )
    assert Classifier.load(tmp_path / "m").score(*tickets(100, seed=1)) == 1
    assert not list(tmp_path.glob("m/*.onnx"))


SERVE_WITHOUT_TORCH = """
import sys
sys.modules.update(dict.fromkeys(["torch", "transformers", "onnx", "huggingface_hub"]))
sys.addaudithook(lambda event, _: event == "socket.connect" and sys.exit("used the network"))
from gongdan.cli.app import main
main()
"""


def test_the_folder_serves_without_torch_or_the_encoder(run, make_encoder, tmp_path):
    source = make_encoder()
    write_csv(tmp_path / "h.csv", ["text", "label"], zip(*tickets(200), strict=True))
    training = ["train", "h.csv", "--method", "accurate", "--encoder"]
    assert run(*training, source, "-o", "m", "--json").json["chosen"]["depth"] > 0
    run("classify", "m", "h.csv", "-o", "here.csv")
    source.rename(f"{source}-gone")
    bare = [sys.executable, "-c", SERVE_WITHOUT_TORCH]
    subprocess.run([*bare, "classify", "m", "h.csv", "-o", "there.csv"], check=True)
    assert read_csv(tmp_path / "there.csv") == read_csv(tmp_path / "here.csv")
    refused = subprocess.run([*bare, *training, "a/b", "-o", "n"], capture_output=True)
    assert b'pip install ".[train]"' in refused.stderr


@pytest.mark.parametrize("name", ["bert-chinese", "models/bert", "./a/b", "models"])
def test_a_mistyped_folder_never_reaches_the_hub(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("gongdan.encoder.source._download", pytest.fail)
    (tmp_path / "models").mkdir()
    with pytest.raises(GongdanError, match="folder"):
        Classifier("accurate", encoder=name).fit(*tickets(200))


def test_an_unreachable_hub_names_the_remedy(tmp_path):
    write_csv(tmp_path / "h.csv", ["text", "label"], zip(*tickets(200), strict=True))
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        hub = {"HF_ENDPOINT": f"http://127.0.0.1:{closed.getsockname()[1]}", "HF_HOME": "cache"}
        command = [
            sys.executable,
            "-m",
            "gongdan",
            "train",
            "h.csv",
            "-o",
            "m",
            "--method",
            "accurate",
        ]
        environment = os.environ | hub | {"NO_PROXY": "127.0.0.1", "HF_HUB_CACHE": "cache"}
        result = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True)
    assert result.returncode == 1
    assert b"HF_ENDPOINT" in result.stderr
    assert b"Traceback" not in result.stderr


def test_other_architectures_and_too_few_rows_are_refused(make_encoder, encoder):
    folder = make_encoder()
    (folder / "config.json").write_text(json.dumps({"model_type": "gpt2"}), encoding="utf-8")
    with pytest.raises(GongdanError, match="gpt2"):
        Classifier("accurate", encoder=folder).fit(*tickets(200))
    with pytest.raises(GongdanError, match="method fast"):
        Classifier("accurate", encoder=encoder).fit(*tickets(20))


def test_ctrl_c_leaves_the_earlier_model(run, encoder, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    write_csv(tmp_path / "h.csv", ["text", "label"], zip(*tickets(200), strict=True))
    run("train", "h.csv", "-o", "m")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    monkeypatch.setattr(torch.Tensor, "backward", interrupt)
    assert (
        run("train", "h.csv", "-o", "m", "--method", "accurate", "--encoder", encoder).code == 130
    )
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == before


@pytest.mark.download
def test_the_real_classifier_encoder():
    model = Classifier("accurate", time_budget=40).fit(*tickets(300))
    assert model.summary_.chosen["format"] == "int8"
    assert model.predict(["小区突然没电了", "上月账单有误"]).tolist() == ["停电", "电费"]


@pytest.mark.download
def test_the_real_retrieval_encoder_finds_other_words(tmp_path):
    with CaseBase.open(tmp_path / "b.db") as base:
        base.add(["汽车无法启动", "空调不制冷", "如何修改密码"])
        base.fit("accurate")
        assert base.search("冷气坏了")[0].text == "空调不制冷"
        assert base.search("发动机打不着火")[0].text == "汽车无法启动"
