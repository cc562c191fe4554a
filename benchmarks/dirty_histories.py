"""Histories spoiled like real ones: reposts, reminders, changed details, templates, bad labels."""

import random
from collections.abc import Callable

Rows = list[tuple[str, str]]

_REMINDERS = ["催办：", "【催办】", "市民再次来电催促，原工单内容：", "二次反映：", "重复来电，"]
_PLACES = "东西南北中新华安平和光明永兴长青金银龙凤山河湖海江阳春秋花园林泉石桥"


def _phone(rng: random.Random) -> str:
    return f"联系电话1{rng.randrange(3 * 10**9, 9 * 10**9)}"


def _address(rng: random.Random) -> str:
    road, estate = ("".join(rng.sample(_PLACES, 2)) for _ in range(2))
    return f"{road}路{rng.randrange(300)}号{estate}小区{rng.randrange(30)}栋"


def _date(rng: random.Random) -> str:
    return f"2024年{rng.randrange(1, 13)}月{rng.randrange(1, 29)}日"


def _again(rows: Rows, rng: random.Random, changed: Callable[[str], str]) -> Rows:
    return rows + [(changed(t), label) for t, label in rows for _ in range(rng.randrange(4))]


def _often(rows: Rows, rng: random.Random, texts: int, changed: Callable[[str], str]) -> Rows:
    chosen = rng.sample([row for row in rows if len(row[0]) >= 8], texts)
    return rows + [(changed(t), label) for t, label in rng.choices(chosen, k=len(rows) * 3 // 2)]


def _details(text: str, rng: random.Random) -> str:
    return f"{_date(rng)}，{_address(rng)}{text}，{_phone(rng)}"


def _edited(text: str, rng: random.Random) -> str:
    at = rng.randrange(len(text))
    return (
        text[:at] + rng.choice(["", "的", "还是", "了"]) + text[at + 1 :] + rng.choice("！啊呢。")
    )


SPOILERS: dict[str, Callable[[Rows, random.Random], Rows]] = {
    "clean": lambda rows, _: rows,
    "reposts": lambda rows, r: _again(rows, r, lambda t: t),
    "reminders": lambda rows, r: _again(rows, r, lambda t: r.choice(_REMINDERS) + t),
    "phones": lambda rows, r: _again(rows, r, lambda t: f"{t}，{_phone(r)}"),
    "addresses and dates": lambda rows, r: _again(rows, r, lambda t: _details(t, r)),
    "small edits": lambda rows, r: _again(rows, r, lambda t: _edited(t, r)),
    "one text": lambda rows, r: _often(rows, r, 1, lambda t: t),
    "one template": lambda rows, r: _often(rows, r, 1, lambda t: _details(t, r)),
    "twenty templates": lambda rows, r: _often(rows, r, 20, lambda t: _details(t, r)),
}


def with_random_labels(rows: Rows, share: float, rng: random.Random) -> Rows:
    labels = sorted({label for _, label in rows})
    return [(t, rng.choice(labels) if rng.random() < share else label) for t, label in rows]
