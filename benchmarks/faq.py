"""`ask` with no labelled pairs: on a FAQ with several wordings an answer, and its speed."""

import random
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from harness import PAIR_SETS, arguments, best_seconds, columns, large_base, show

from gongdan import CaseBase
from gongdan.match.differences import hard_difference
from gongdan.text.questions import Question, usual_forms

Rows = list[tuple[str, str]]


def support_faq(data: Path) -> tuple[Rows, Rows]:
    stored = columns(data / "support-faq/cases.csv", "text", "answer")
    asked = columns(data / "support-faq/questions.csv", "text", "right")
    return [*zip(*stored, strict=True)], [*zip(*asked, strict=True)]


def opaque(stored: Rows, asked: Rows) -> tuple[Rows, Rows]:
    """The same, with answers that say nothing about their questions."""
    number = {a: f"A{n}" for n, a in enumerate(dict.fromkeys(a for _, a in stored))} | {"": ""}
    return [(t, number[a]) for t, a in stored], [(t, number[a]) for t, a in asked]


def near_misses(path: Path, answers: int = 150) -> tuple[Rows, Rows]:
    """Questions linked as the same share an answer. A third of those asked are labelled different
    from one of them, and have no answer."""
    rows, meaning = [*zip(*columns(path, "text1", "text2", "label"), strict=True)], {}

    def root(text: str) -> str:
        while meaning.setdefault(text, text) != text:
            meaning[text] = meaning[meaning[text]]
            text = meaning[text]
        return text

    for first, second, label in rows:
        if label == "1":
            meaning[root(first)] = root(second)
    wordings, rng = defaultdict(list), random.Random(0)
    for text in [*meaning]:
        wordings[root(text)].append(text)
    several = [key for key, texts in wordings.items() if 4 <= len(texts) <= 40]
    chosen, stored, asked = rng.sample(several, min(answers, len(several))), [], []
    for number, key in enumerate(chosen):
        texts = [(text, f"A{number}") for text in rng.sample(wordings[key], len(wordings[key]))]
        kept = min(4, len(texts) - 1)
        stored, asked = stored + texts[:kept], asked + texts[kept : kept + 4]
    different = [pair for a, b, label in rows if label == "0" for pair in ((a, b), (b, a))]
    known = set(chosen)
    misses = sorted({b for a, b in different if root(a) in known and root(b) not in known})
    return stored, asked + [(t, "") for t in rng.sample(misses, min(len(misses), len(asked) // 2))]


def quality(title: str, stored: Rows, asked: Rows, method: str, scratch: Path) -> None:
    with CaseBase.open(scratch / f"{title}-{method}.db") as base:
        base.add({"text": text, "answer": answer} for text, answer in stored)
        if method != "fast":
            base.fit(method)
        answerable = sum(bool(right) for _, right in asked)
        for precision in (0.9, 0.95):
            replies = base.ask_many([text for text, _ in asked], precision=precision)
            rows = [*zip(replies, (right for _, right in asked), strict=True)]
            given = [reply.hit.answer == right for reply, right in rows if reply.hit]
            shown = sum(right in [h.answer for h in r.suggestions] for r, right in rows)
            show(
                f"{title}, {method}, asked {precision}",
                answered=100 * sum(given) / answerable,
                precision=sum(given) / max(len(given), 1),
                given_or_suggested=100 * (sum(given) + shown) / answerable,
            )


def forbidden_share(path: Path) -> float:
    """Of the pairs labelled the same, those that a hard fact turns down."""
    firsts, seconds, labels = columns(path, "text1", "text2", "label")
    sides = (map(Question, usual_forms(side)) for side in (firsts, seconds))
    same = [bool(hard_difference(a, b)) for a, b, y in zip(*sides, labels, strict=True) if y == "1"]
    return 100 * sum(same) / len(same)


def speed(data: Path, size: int, scratch: Path) -> None:
    """On a base with no shared answers, and on one where five neighbours share each."""
    texts = large_base(data, size + size // 5, set())
    stored, asked = sorted(texts[:size]), texts[size:]
    for title, share in (("an answer a case", 1), ("five wordings an answer", 5)):
        with CaseBase.open(scratch / f"speed-{share}.db") as base:
            base.add({"text": t, "answer": f"A{n // share}"} for n, t in enumerate(stored))
            first = best_seconds(lambda: base.ask(asked[0]), 1)
            searching = best_seconds(lambda: base.search_many(asked, 3), 2)
            asking = best_seconds(lambda: base.ask_many(asked), 1)
            start = time.perf_counter()
            for number in range(20):
                base.add({"text": f"发动机冒黑烟 x{number}", "answer": f"B{number}"})
                assert base.ask(f"发动机冒黑烟 x{number}").answer == f"B{number}"
            show(
                f"{size} cases, {title}",
                searches_a_second=round(len(asked) / searching),
                asks_a_second=round(len(asked) / asking),
                ratio=searching / asking,
                first_ask_seconds=first,
                add_then_ask_ms=(time.perf_counter() - start) * 50,
            )


if __name__ == "__main__":
    parser = arguments(__doc__, PAIR_SETS)
    parser.add_argument("--methods", nargs="*", default=["fast", "accurate"])
    parser.add_argument("--sizes", type=int, nargs="*", default=[100_000])
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for method in args.methods:
            faq = support_faq(args.data)
            quality("support-faq", *faq, method, Path(scratch))
            quality("opaque answers", *opaque(*faq), method, Path(scratch))
            misses = near_misses(args.data / "disease-pairs/train.csv")
            quality("near misses", *misses, method, Path(scratch))
        for name in args.sets if args.methods else []:
            show(name, true_duplicates_forbidden=forbidden_share(args.data / name / "test.csv"))
        for size in args.sizes:
            speed(args.data, size, Path(scratch))
