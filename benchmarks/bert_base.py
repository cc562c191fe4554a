"""The peer of `accurate`: all of BERT-base, fine-tuned with nothing but PyTorch and transformers.

It gets the settings that make it quickest and best on a CPU: bfloat16, a fused optimiser, and
batches of similar length.
"""

import os
import random
import time
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from harness import CLASSIFY_SETS, arguments, best_seconds, columns, kept, show
from sklearn.metrics import accuracy_score, f1_score
from transformers import (
    AutoModelForSequenceClassification,
    AutoTokenizer,
    get_linear_schedule_with_warmup,
)

ENCODER = "google-bert/bert-base-chinese"
BATCH = 32
EPOCHS = 3


def sorted_batches(tokenizer: Any, *sides: list[str]) -> list[tuple[list[int], Any]]:
    order = sorted(range(len(sides[0])), key=lambda i: sum(len(side[i]) for side in sides))
    chunks = [order[start : start + BATCH] for start in range(0, len(order), BATCH)]
    options = {"padding": True, "truncation": True, "max_length": 128, "return_tensors": "pt"}
    return [(c, tokenizer(*([side[i] for i in c] for side in sides), **options)) for c in chunks]


def predict(forward: Any, tokenizer: Any, *sides: list[str]) -> np.ndarray:
    """Class numbers, from raw strings; `forward` maps a tokenised batch to logits."""
    predicted = np.zeros(len(sides[0]), dtype=int)
    with torch.inference_mode():
        for rows, batch in sorted_batches(tokenizer, *sides):
            predicted[rows] = np.asarray(forward(batch)).argmax(1)
    return predicted


def fine_tune(folder: Path, out: Path) -> dict[str, Any]:
    train, labels = columns(folder / "train.csv", "text", "label")
    test, truth = columns(folder / "test.csv", "text", "label")
    classes, targets = np.unique(labels, return_inverse=True)
    start = time.perf_counter()
    torch.manual_seed(0)
    random.seed(0)
    tokenizer = AutoTokenizer.from_pretrained(ENCODER)
    model = AutoModelForSequenceClassification.from_pretrained(ENCODER, num_labels=len(classes))
    batches = sorted_batches(tokenizer, train)
    steps = EPOCHS * len(batches)
    # At the usual rate, three epochs leave the rare ones among many classes unlearned.
    body_rate, head_rate = (1e-4, 1e-3) if len(classes) > 50 else (5e-5, 5e-5)
    groups = [
        {"params": model.bert.parameters(), "lr": body_rate},
        {"params": model.classifier.parameters(), "lr": head_rate},
    ]
    optimiser = torch.optim.AdamW(groups, fused=True)
    schedule = get_linear_schedule_with_warmup(optimiser, steps // 10, steps)
    model.train()
    for _ in range(EPOCHS):
        random.shuffle(batches)
        for rows, batch in batches:
            with torch.autocast("cpu", torch.bfloat16, torch.cpu._is_avx512_bf16_supported()):
                loss = model(**batch, labels=torch.tensor(targets[rows])).loss
            loss.backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimiser.step()
            schedule.step()
            optimiser.zero_grad()
    seconds = time.perf_counter() - start
    model.eval().save_pretrained(out)
    predicted = classes[predict(lambda batch: model(**batch).logits, tokenizer, test)]
    return {
        "train_seconds": seconds,
        "accuracy": accuracy_score(truth, predicted),
        "macro_f1": f1_score(truth, predicted, labels=np.unique(truth), average="macro"),
    }


def rates(folder: Path, *sides: list[str], int8: bool = True) -> dict[str, float]:
    """Texts a second from raw strings, in float PyTorch and in int8 ONNX Runtime."""
    tokenizer = AutoTokenizer.from_pretrained(ENCODER)
    model = AutoModelForSequenceClassification.from_pretrained(folder).eval()
    forwards = {"float_torch": lambda batch: model(**batch).logits}
    if int8:
        session = int8_session(folder, tokenizer)
        names = [entry.name for entry in session.get_inputs()]
        forwards["int8_onnx"] = lambda batch: session.run(
            None, {n: batch[n].numpy() for n in names}
        )[0]
    return {
        kind: len(sides[0]) / best_seconds(partial(predict, forward, tokenizer, *sides), 2)
        for kind, forward in forwards.items()
    }


def int8_session(folder: Path, tokenizer: Any) -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime
    from onnxruntime.quantization import quantize_dynamic

    if not (folder / "int8.onnx").exists():
        model = AutoModelForSequenceClassification.from_pretrained(
            folder, attn_implementation="eager"
        )
        sample = tokenizer(["停电", "电费太高"], padding=True, return_tensors="pt")
        names = ["input_ids", "attention_mask"]
        torch.onnx.export(
            model.eval(),
            tuple(sample[name] for name in names),
            folder / "float.onnx",
            input_names=names,
            dynamic_axes={name: {0: "texts", 1: "tokens"} for name in names},
            opset_version=17,
            dynamo=False,
        )
        quantize_dynamic(folder / "float.onnx", folder / "int8.onnx")
    # It too runs quicker without this fusion.
    return onnxruntime.InferenceSession(
        folder / "int8.onnx", disabled_optimizers=["SkipLayerNormFusion"]
    )


def trained(data: Path, work: Path, name: str) -> tuple[Path, dict[str, Any]]:
    """The fine-tuned model's folder and its figures, trained on first use."""
    out = work / f"bert-{name}"
    return out, kept(out / "figures.json", lambda: fine_tune(data / name, out))


if __name__ == "__main__":
    args = arguments(__doc__, CLASSIFY_SETS[:2]).parse_args()
    for name in args.sets:
        show(f"{name} BERT-base", **trained(args.data, args.work, name)[1])
