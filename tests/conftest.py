import csv
import json
import os
import random
from dataclasses import dataclass

import pytest
from hypothesis import HealthCheck, settings

from gongdan import Classifier
from gongdan.cli.app import main

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=40, suppress_health_check=HealthCheck
)
settings.load_profile("seeded")
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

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
