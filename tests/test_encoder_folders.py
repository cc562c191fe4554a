"""An encoder's folder is read rightly or refused, and using it as it is needs no torch."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch
import transformers
from conftest import tickets
from safetensors.torch import load_file, save_file

from gongdan import Classifier, GongdanError
from gongdan.encoder.checkpoint import Checkpoint
from gongdan.encoder.layouts import LAYOUTS, WORDS
from gongdan.encoder.pretrained import Encoder
from gongdan.encoder.sentences import sentence_encoder
from gongdan.encoder.source import TO_RETRIEVE, find_encoder, is_ready
from gongdan.methods.networks.whole_word_masking import adapt

TEXTS = tickets(24)[0]


def by_transformers(folder, texts=TEXTS):
    """Unit mean vectors, by none of gongdan's code."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    model = transformers.AutoModel.from_pretrained(folder, dtype=torch.float32)
    with torch.no_grad():
        ids = [torch.tensor([tokenizer(text.replace("，", ",")).input_ids]) for text in texts]
        means = torch.cat([model(own).last_hidden_state.mean(1) for own in ids])
    return torch.nn.functional.normalize(means).numpy()


def assert_read_as(folder, expected):
    """With torch and without."""
    assert sentence_encoder(folder, TEXTS).vectors(TEXTS) == pytest.approx(expected, abs=1e-4)
    model = Encoder(folder)
    tuned = torch.nn.functional.normalize(model(model.tokens.cut(TEXTS))).detach().numpy()
    assert tuned == pytest.approx(expected, abs=1e-4)


@pytest.fixture
def in_float(monkeypatch):
    monkeypatch.setattr("gongdan.encoder.export._QUANTISED_TOLERANCE", 0)


@pytest.fixture
def folder(encoder, tmp_path):
    return shutil.copytree(encoder, tmp_path / "copy")


def edit_config(folder, **changes):
    config = json.loads((folder / "config.json").read_bytes()) | changes
    (folder / "config.json").write_text(json.dumps(config), encoding="utf-8")


def edit_weights(folder, change):
    weights = {name: w.clone() for name, w in load_file(folder / "model.safetensors").items()}
    save_file(change(weights), folder / "model.safetensors", {"format": "pt"})


def only_vocab_txt(folder, change=list, encoding="utf-8"):
    numbered = json.loads((folder / "tokenizer.json").read_bytes())["model"]["vocab"]
    for file in [*folder.glob("tokenizer*"), *folder.glob("vocab*")]:
        file.unlink()
    lines = change(sorted(numbered, key=numbered.get))
    (folder / "vocab.txt").write_bytes("".join(f"{t}\r\n" for t in lines).encode(encoding))


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        *((kind, {}) for kind in LAYOUTS),
        ("ernie", {"use_task_id": True}),
        ("roberta", {"pad_token_id": 4}),
    ],
)
def test_every_architecture_is_read_from_vocab_txt(make_encoder, in_float, kind, settings):
    folder = make_encoder(kind, initializer_range=0.1, **settings)
    expected = by_transformers(folder)
    only_vocab_txt(folder)
    assert_read_as(folder, expected)


@pytest.mark.parametrize("prefix", ["", "bert."])
def test_bert_weights_under_a_roberta_config_keep_their_positions(folder, in_float, prefix):
    expected = by_transformers(folder)
    only_vocab_txt(folder)
    edit_config(folder, model_type="roberta", architectures=["RobertaForMaskedLM"])
    edit_weights(
        folder,
        lambda weights: {
            prefix + name.replace("Norm.weight", "Norm.gamma"): w for name, w in weights.items()
        },
    )
    assert_read_as(folder, expected)


def test_half_floats_and_the_older_weights_file_are_read(folder, in_float):
    edit_weights(folder, lambda weights: {name: w.bfloat16() for name, w in weights.items()})
    expected = by_transformers(folder)
    assert_read_as(folder, expected)
    torch.save(load_file(folder / "model.safetensors"), folder / "pytorch_model.bin")
    (folder / "model.safetensors").unlink()
    assert_read_as(folder, expected)


def without(part):
    return lambda weights: {name: w for name, w in weights.items() if part not in name}


def latin(tokens):
    return [token if token.isascii() else f"w{n}" for n, token in enumerate(tokens)]


FAULTS = {
    "lacks 16": lambda f: edit_weights(f, without("layer.1.")),
    "lacks 37": lambda f: edit_weights(f, lambda ws: {f"x.{n}": w for n, w in ws.items()}),
    "do not match.*intermediate": lambda f: edit_config(f, intermediate_size=48),
    "do not match.*layer.1": lambda f: edit_config(f, num_hidden_layers=1),
    "not numbers": lambda f: edit_weights(f, lambda ws: ws | {WORDS: ws[WORDS] / 0}),
    "model.safetensors is damaged": lambda f: (f / "model.safetensors").write_bytes(b"version"),
    "config.json is damaged": lambda f: (f / "config.json").write_bytes(b"{"),
    "position_embedding_type": lambda f: edit_config(f, position_embedding_type="rotary"),
    "has 40 tokens": lambda f: only_vocab_txt(f, lambda tokens: tokens[:40]),
    "weights are for": lambda f: only_vocab_txt(f, lambda tokens: [*tokens, "more"]),
    "vocabulary": lambda f: [(f / n).unlink(True) for n in ("tokenizer.json", "vocab.txt")],
    "in UTF-8": lambda f: only_vocab_txt(f, encoding="gbk"),
    "as unknown": lambda f: only_vocab_txt(f, latin),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_a_folder_that_would_compute_nonsense_is_refused(folder, cause):
    FAULTS[cause](folder)
    for use in (sentence_encoder, Encoder):
        with pytest.raises(GongdanError, match=cause):
            use(folder)


def test_a_models_own_code_is_neither_run_nor_offered(folder, monkeypatch):
    monkeypatch.setattr("builtins.input", lambda *_: pytest.fail("asked to run the code"))
    (folder / "own.py").write_text("raise SystemExit('ran the code')", encoding="utf-8")
    classes = ("AutoConfig", "AutoModel", "AutoModelForMaskedLM")
    edit_config(folder, auto_map=dict.fromkeys(classes, "own.Own"))
    before = Checkpoint.read(folder)
    words = before.weights[WORDS].copy()
    adapted = adapt(before, TEXTS, 1, 0, float("inf")).weights[WORDS]
    assert 0 < np.abs(adapted - words).max() < 0.01  # trained on, from the folder's own weights
    edit_config(folder, model_type="own")
    with pytest.raises(GongdanError, match="never run"):
        Classifier("accurate", encoder=folder).fit(*tickets(200))


WITHOUT_TORCH = """
import sys
sys.modules.update(dict.fromkeys(["torch", "transformers"]))
from gongdan import CaseBase
with CaseBase.open(sys.argv[1]) as base:
    base.add(["\\u5bb6\\u91cc\\u505c\\u7535", "\\u8d26\\u5355\\u4e0d\\u5bf9"])
    base.fit("accurate", encoder=sys.argv[2])
    assert base.search("\\u8d26\\u5355")[0].text.startswith("\\u8d26")
"""


def test_a_base_uses_an_encoder_without_torch(encoder, tmp_path):
    subprocess.run([sys.executable, "-c", WITHOUT_TORCH, tmp_path / "b.db", encoder], check=True)


@pytest.mark.download
def test_the_real_sentence_encoder_downloads_with_progress_and_agrees(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    assert not is_ready()
    reports = []
    served = sentence_encoder(None, TEXTS, lambda *counts: reports.append(counts))
    size = (find_encoder(TO_RETRIEVE) / "model.safetensors").stat().st_size
    assert is_ready()
    assert len(reports) > 5
    assert reports == sorted(reports)
    assert reports[-1] == (size, size)
    assert len(served.graph) < size / 3
    others = ["空调不制冷", "如何修改密码", *tickets(20, seed=1)[0]]
    cosines = (served.vectors(others) * by_transformers(find_encoder(TO_RETRIEVE), others)).sum(1)
    assert cosines.min() > 0.99
