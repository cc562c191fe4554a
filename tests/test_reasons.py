"""Reasons are whole words, and giving them loads neither a segmenter nor the training code."""

import subprocess
import sys

import pytest
import rjieba

from gongdan import Classifier
from gongdan.tables.writer import write_table

# Model-written. 电费 and 电表, 停电 and 停车 share a character, so weights alone would cut them.
PROBLEMS = {
    "停电": ["家里突然停电", "小区突然没电", "车间突然跳闸"],
    "电费": ["电费突然太高", "家里电表不准", "小区电费重复扣款"],
    "车辆": ["小区无法停车", "家里汽车无法充电", "车间门口不能停车"],
}
ROWS = [
    (f"{opening}{problem}{ending}", label)
    for label, problems in PROBLEMS.items()
    for problem in problems
    for opening in ("", "今天", "师傅，")
    for ending in ("", "了", "，请尽快处理")
]


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reasons") / "model"
    Classifier().fit(*zip(*ROWS, strict=True)).save(folder)
    return folder


def test_phrases_begin_and_end_where_words_do(saved):
    texts = [text for text, _ in ROWS]
    for text, phrases in zip(texts, Classifier.load(saved).classify(texts).phrases, strict=True):
        words = rjieba.cut(text)
        runs = {"".join(words[a:b]) for b in range(len(words) + 1) for a in range(b)}
        assert phrases and set(phrases) <= runs, text


def test_phrases_of_odd_texts_are_parts_of_them(saved):
    texts = ["", "。", "电", "的", "不", "停电" * 5000, "停\x1e电\ud83d突然", "A1的了停電😀"]
    decisions = Classifier.load(saved).classify(texts)
    for text, phrases in zip(texts, decisions.phrases, strict=True):
        assert all(phrase and phrase in text.replace("\x1e", " ") for phrase in phrases)
    assert "停電" in decisions.phrases[-1][0]


def test_a_small_job_loads_only_what_it_needs(saved, tmp_path):
    write_table(tmp_path / "in.xlsx", ["text"], [[text] for text, _ in ROWS])
    code = """if True:
        import atexit, sys
        from gongdan.cli.app import main
        slow = {"rjieba", "jinja2", "onnxruntime", "scipy.linalg", "sklearn", "sqlalchemy"}
        atexit.register(lambda: print(slow & {*sys.modules}))
        main()
    """
    line = [sys.executable, "-c", code, "classify", saved, "in.xlsx", "-o", "out.xlsx"]
    # The first run may have to compile, which loads SciPy.
    runs = [subprocess.run(line, cwd=tmp_path, capture_output=True, check=True) for _ in range(2)]
    assert runs[1].stdout.splitlines()[-1] == b"set()"
