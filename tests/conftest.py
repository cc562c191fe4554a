import csv
import json
import logging
import os
import random
import sys
from dataclasses import dataclass

import pytest
from browsing import browser, expect, visit  # noqa: F401
from databases import location, new_location, postgres  # noqa: F401
from hypothesis import HealthCheck, settings

from gongdan import Classifier
from gongdan.cli.app import main

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=40, suppress_health_check=HealthCheck
)
settings.load_profile("seeded")
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
os.environ["GONGDAN_LANGUAGE"] = "en"

TOPICS = {
    "停电": ["家里停电", "整栋楼没电", "突然断电", "线路跳闸"],
    "电费": ["电费太高", "账单不对", "缴费失败", "余额有误"],
    "报装": ["申请新装", "想装充电桩", "办理增容", "需要装表"],
}
OPENINGS = ["", "你好，", "师傅，", "麻烦问下", "我们这边", "今天早上", "昨天晚上", "客户反映"]
CLOSINGS = ["", "，请处理", "，怎么办", "，谢谢", "，很着急", "，请回电", "了", "，已经两天"]


def tickets(count, seed=0):
    """Distinct invented tickets and their labels."""
    every = [
        (opening + phrase + closing, label)
        for label, phrases in TOPICS.items()
        for phrase in phrases
        for opening in OPENINGS
        for closing in CLOSINGS
    ]
    texts, labels = zip(*random.Random(seed).sample(every, count), strict=True)
    return list(texts), list(labels)


CROPS = [
    "苹果",
    "水稻",
    "玉米",
    "黄瓜",
    "番茄",
    "小麦",
    "葡萄",
    "花生",
    "辣椒",
    "白菜",
    "草莓",
    "大豆",
]
ASKS = ["施肥", "浇水", "播种", "除草", "防虫", "储存"]
WORDINGS = [
    "{}怎么{}",
    "请问{}如何{}",
    "{}{}的方法",
    "{}{}有什么讲究",
    "想知道{}该怎样{}",
    "{}{}技术",
]


def question_pairs(count, seed=0):
    """Invented pairs of farming questions, and whether each is the same question."""
    rng, pairs, labels = random.Random(seed), [], []
    for _ in range(count):
        topic = other = rng.choice(CROPS), rng.choice(ASKS)
        if rng.random() < 0.5:
            other = rng.choice([(rng.choice(CROPS), topic[1]), (topic[0], rng.choice(ASKS))])
        wordings = rng.sample(WORDINGS, 2)
        first, second = (w.format(*t) for w, t in zip(wordings, (topic, other), strict=True))
        pairs.append((rng.choice(OPENINGS) + first, second + rng.choice(CLOSINGS)))
        labels.append(int(topic == other))
    return pairs, labels


def write_csv(path, header, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)

    def refused(self, *words):
        assert self.code == 1, self.out + self.err
        assert self.err.count("Error:") == 1
        for word in words:
            assert word in self.err


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Runs the command line in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        logging.getLogger("gongdan").handlers.clear()  # they write to this test's capture
        return Outcome(stop.value.code, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def fast():
    return Classifier(always_review=["触电", "E03"]).fit(*tickets(300))


@pytest.fixture(scope="session")
def model(fast, tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved") / "模型"
    fast.save(folder)
    return folder


@pytest.fixture(scope="session")
def make_encoder(tmp_path_factory):
    """Builds a tiny random encoder of some architecture and returns its folder."""
    import torch
    import transformers

    words = [
        *OPENINGS,
        *CLOSINGS,
        *map("".join, TOPICS.values()),
        *CROPS,
        *WORDINGS,
        *ASKS,
        "0123456789",
    ]
    vocabulary = ["[UNK]", "[PAD]", "[CLS]", "[SEP]", "[MASK]", *sorted(set("".join(words)))]

    def make(kind="bert", **settings):
        # tokenizers takes every path as UTF-8, which holds on Windows but not in a GBK Linux.
        name = "编码器" if sys.getfilesystemencoding() == "utf-8" else "encoder"
        folder = tmp_path_factory.mktemp(name)
        sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
        sizes |= {"hidden_dim" if kind == "distilbert" else "intermediate_size": 64}
        config = transformers.AutoConfig.for_model(
            kind, vocab_size=len(vocabulary), max_position_embeddings=66, **sizes | settings
        )
        torch.manual_seed(0)
        transformers.AutoModel.from_config(config).save_pretrained(folder)
        numbered = {token: number for number, token in enumerate(vocabulary)}
        transformers.BertTokenizer(vocab=numbered).save_pretrained(folder)
        return folder

    return make


@pytest.fixture(scope="session")
def encoder(make_encoder):
    return make_encoder()
