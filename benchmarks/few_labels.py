"""From category names and a pile: macro-F1 against the number of labels, beside `fast` and SetFit.

The pile is train.csv with its labels hidden, and a label is revealed when its row is picked.
"""

import logging
import random
import time
from pathlib import Path

import numpy as np
from harness import CLASSIFY_SETS, arguments, columns, kept, show

from gongdan import Classifier
from gongdan.classify.labelling import Labelling
from gongdan.encoder.source import TO_RETRIEVE, encoder_folder
from gongdan.learning.metrics import score_labels

SIZES = (0, 50, 100, 200, 300)
RANDOM_SIZES = (50, 100, 200, 250, 300, 500)
CHINESE_NAMES = {
    **{"game": "游戏", "society": "社会", "stocks": "股票", "sports": "体育", "realty": "房产"},
    **{"education": "教育", "politics": "时政", "science": "科技", "entertainment": "娱乐"},
    "finance": "财经",
}
Table = tuple[list[str], list[str]]


def table(path: Path) -> Table:
    texts, labels = columns(path, "text", "label")
    return texts, [CHINESE_NAMES.get(label, label) for label in labels]


def macro_f1(test: Table, predicted: list[str]) -> float:
    return 100 * score_labels(test[1], list(predicted)).macro_f1


def picked(pile: Table, test: Table, seed: int, encoder: str | None, sizes: list[int]) -> dict:
    (texts, truth), names, scores = pile, sorted(set(pile[1])), {}
    labels, drawn = [None] * len(texts), [None] * len(texts)
    labelling, slowest = Labelling(texts, names, encoder=encoder, seed=seed), 0.0
    for count in range(0, max(sizes) + 1, 25):
        if count in sizes:
            model = Classifier(categories=names, encoder=encoder, seed=seed)
            model.fit(texts, labels, drawn=drawn)
            scores[str(count)] = macro_f1(test, model.predict(test[0]))
        start = time.process_time()
        for row, how, _ in labelling.pick(labels, drawn):
            labels[row], drawn[row] = truth[row], how
        slowest = max(slowest, time.process_time() - start)
    return scores | {"cpu_seconds_to_pick": slowest}


def sample(pile: Table, size: int, seed: int) -> Table:
    rows = random.Random(seed).sample(range(len(pile[0])), size)
    return [pile[0][row] for row in rows], [pile[1][row] for row in rows]


def fast(pile: Table, test: Table, seed: int) -> dict:
    models = {size: Classifier(seed=seed).fit(*sample(pile, size, seed)) for size in RANDOM_SIZES}
    return {str(size): macro_f1(test, model.predict(test[0])) for size, model in models.items()}


def setfit(pile: Table, test: Table, seed: int, size: int = 100, iterations: int = 5) -> dict:
    """SetFit's recipe: an epoch on pairs under a cosine loss, then logistic regression."""
    import torch
    from sklearn.linear_model import LogisticRegression
    from transformers import AutoModel, AutoTokenizer

    torch.manual_seed(seed)
    (texts, labels), rng, pairs = sample(pile, size, seed), random.Random(seed), []
    for text, label in list(zip(texts, labels, strict=True)) * iterations:
        for same in (True, False):
            others = [t for t, own in zip(texts, labels, strict=True) if (own == label) == same]
            pairs.append((text, rng.choice(others), float(same)))
    rng.shuffle(pairs)
    folder = encoder_folder(TO_RETRIEVE)
    model, tokenizer = AutoModel.from_pretrained(folder), AutoTokenizer.from_pretrained(folder)

    def vectors(batch: list[str]) -> torch.Tensor:
        given = tokenizer(batch, padding=True, truncation=True, max_length=128, return_tensors="pt")
        mask = given["attention_mask"][..., None]
        return (model(**given).last_hidden_state * mask).sum(1) / mask.sum(1)

    def encoded(some: list[str]) -> np.ndarray:
        with torch.no_grad():
            return np.vstack([vectors(some[n : n + 16]) for n in range(0, len(some), 16)])

    # The table of 250,000 tokens would take most of each step.
    model.train().embeddings.word_embeddings.requires_grad_(False)
    optimiser = torch.optim.AdamW([p for p in model.parameters() if p.requires_grad], 2e-5)
    for start in range(0, len(pairs), 16):
        firsts, seconds, same = zip(*pairs[start : start + 16], strict=True)
        cosines = torch.cosine_similarity(*vectors([*firsts, *seconds]).chunk(2))
        optimiser.zero_grad()
        torch.nn.functional.mse_loss(cosines, torch.tensor(same)).backward()
        optimiser.step()
    model.eval()
    head = LogisticRegression(max_iter=1000).fit(encoded(texts), labels)
    return {str(size): macro_f1(test, head.predict(encoded(test[0])))}


RUNS = {
    "picked": lambda *given: picked(*given, None, list(SIZES)),
    "picked, encoder": lambda *given: picked(*given, TO_RETRIEVE, [0, 100, 300]),
    "fast": fast,
    "SetFit": setfit,
}
COLOURS = dict(zip(RUNS, ("#1f6feb", "#8250df", "#6e7781", "#cf222e"), strict=True))


def drawing(curves: dict[str, dict[str, dict[str, float]]]) -> str:
    """One panel a data set: labels across, macro-F1 up."""
    parts = []
    for panel, (name, runs) in enumerate(curves.items()):
        left = 40 + 270 * panel
        parts.append(f'<text x="{left}" y="18" font-weight="bold">{name}: macro-F1</text>')
        for level in range(0, 81, 20):
            y = 210 - 2.2 * level
            parts.append(f'<path d="M{left} {y}h220" stroke="#ddd"/>')
            parts.append(f'<text x="{left - 20}" y="{y + 4}">{level}</text>')
        parts += [f'<text x="{left + 0.42 * n - 6}" y="226">{n}</text>' for n in (0, 100, 300, 500)]
        for run, scores in runs.items():
            points = [
                (left + 0.42 * int(n), 210 - 2.2 * s) for n, s in scores.items() if n.isdigit()
            ]
            line = " ".join(f"{x:.0f},{y:.0f}" for x, y in points)
            parts.append(f'<polyline points="{line}" fill="none" stroke="{COLOURS[run]}"/>')
            dot = '<circle cx="{:.0f}" cy="{:.0f}" r="3" fill="{}"/>'
            parts += [dot.format(x, y, COLOURS[run]) for x, y in points]
    legend = ("names, pile, picked labels", "the same with an encoder", "fast, random labels")
    for place, (run, title) in enumerate(
        zip(RUNS, (*legend, "SetFit, random labels"), strict=True)
    ):
        parts.append(f'<text x="{40 + 195 * place}" y="266" fill="{COLOURS[run]}">● {title}</text>')
    parts.append('<text x="380" y="244">labelled rows</text>')
    head = '<svg xmlns="http://www.w3.org/2000/svg" width="830" height="280" font-size="12"'
    paper = 'font-family="sans-serif"><rect width="830" height="280" fill="#fff"/>'
    return "\n".join([f"{head} {paper}", *parts, "</svg>\n"])


if __name__ == "__main__":
    parser = arguments(__doc__, CLASSIFY_SETS)
    parser.add_argument("--runs", nargs="*", choices=RUNS, default=list(RUNS))
    parser.add_argument("--svg", type=Path, help="draw every kept result here")
    args = parser.parse_args()
    logging.disable(logging.WARNING)
    curves: dict = {name: {} for name in args.sets}
    for name in args.sets:
        tables = [table(args.data / name / f"{side}.csv") for side in ("train", "test")]
        for run, measure in RUNS.items():
            files = [args.work / "few-labels" / f"{name} {run} {seed}.json" for seed in range(3)]
            if files := [file for file in files if run in args.runs or file.exists()]:
                seeds = [kept(f, lambda: measure(*tables, n)) for n, f in enumerate(files)]  # noqa: B023
                curves[name][run] = {k: float(np.mean([s[k] for s in seeds])) for k in seeds[0]}
                show(f"{name}, {run}", **curves[name][run])
    if args.svg:
        args.svg.write_text(drawing(curves), encoding="utf-8")
