"""Model-written tickets: ten quiet weeks, a few lasting issues, and a burst in the last days."""

import datetime
import random

HEADER = ("工单编号", "受理时间", "来电人", "内容")
LAST = datetime.date(2024, 3, 31)  # a Sunday
PLANT = [
    "丽湖新城旁边的搅拌站噪音扰民",
    "丽湖新城搅拌站夜里噪音太大",
    "投诉丽湖新城附近搅拌站噪音",
    "丽湖新城小区搅拌站噪音严重扰民",
]
LIFT = ["锦绣家园电梯经常故障", "锦绣家园小区电梯故障困人", "锦绣家园的电梯又出故障了"]
GAS = ["翠竹山庄燃气泄漏有异味", "翠竹山庄小区闻到燃气泄漏", "翠竹山庄楼道燃气泄漏"]


def day(back):
    return LAST - datetime.timedelta(back)


def reports(name, wordings, days, person=None):
    """A ticket on each of these days before the last, from another person unless one is given."""
    return [
        (f"{name}{at}", str(day(back)), person or f"{name}-{at}", wordings[at % len(wordings)])
        for at, back in enumerate(days)
    ]


def unrelated(count, seed=0):
    rng = random.Random(seed)
    texts = ["".join(chr(rng.randrange(0x5000, 0x9000)) for _ in range(12)) for _ in range(count)]
    return reports(f"x{seed}-", texts, [at % 70 for at in range(count)])


ROWS = [
    *unrelated(210),
    *reports("plant", PLANT, range(0, 70, 3)),
    *reports("lift", LIFT, range(1, 70, 7)),
    *reports("again", LIFT, [2, 3, 4], person="王阿姨"),
    *reports("gas", GAS, [0, 0, 1, 1, 2, 2]),
]
