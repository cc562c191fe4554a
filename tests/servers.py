"""A real `gongdan serve` on a free loopback port."""

import subprocess
import sys
import time
from contextlib import contextmanager

import httpx

CASES = [
    {"id": "A/1", "text": "家里停电怎么办", "answer": "先查空气开关", "区县": "东区"},
    {"id": "A/2", "text": "整栋楼停电", "answer": "检查楼道总闸", "区县": "西区"},
    {"id": "B1", "text": "电费太高", "answer": "核对阶梯电价", "区县": "东区"},
]


@contextmanager
def serving(*arguments, log=None):
    command = [sys.executable, "-m", "gongdan", "serve", "--port", "0", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log) as process:
        try:
            address = process.stdout.readline().split()[2].decode("ascii")
            with httpx.Client(base_url=address, timeout=120, trust_env=False) as client:
                client.process = process
                yield client
        finally:
            process.terminate()


def eventually(condition):
    deadline = time.monotonic() + 120
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return result
