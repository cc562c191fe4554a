"""`hotspots` beside BERTopic, its flags on planted and shuffled tickets, and its growth."""

import csv
import datetime
import json
import random
import subprocess
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from harness import arguments, columns, command, large_base, show

from gongdan.hotspots.issues import describe_issues, find_hotspots

# Model-written: six tickets on each of four subjects that the data does not have.
PLANTED = [
    "A2区青禾新城旁边的搅拌站噪音扰民|投诉青禾新城小区附近搅拌站灰尘太大|请关停A市青禾新城边上的混凝土厂"
    "|青禾新城违建搅拌站，夜里吵得睡不着|搅拌站离青禾新城不到百米，环评是怎么过的|A2区青禾新城粉尘污染严重",
    "A市力美健健身房关门跑路|力美健会员卡里的钱退不了|投诉A4区力美健健身突然停业|力美健老板失联，几百名会员求助"
    "|A市力美健健身会所闭店前还在卖年卡|请问力美健健身房的会费找谁退",
    "A7县望溪村自来水发黄|望溪村的自来水有异味不敢喝|请检测A7县望溪村饮用水|A7县望溪村水龙头放出来的水很浑浊"
    "|反映望溪村水质问题|望溪村村民喝了半个月黄水",
    "A市936路公交车间隔太长|936路公交等了五十分钟还不来|建议A市936路增加班次|A市936路公交车早高峰挤不上去"
    "|请给936路公交加车|投诉936路发车不准时",
]
NAME_CHARACTERS = (
    "安宝北昌辰春德鼎丰福港冠光海翰豪恒华汇嘉江金锦康兰丽联林隆"
    "茂美明南宁鹏平庆荣瑞润盛顺泰天通万祥新雅阳怡永裕源悦云泽正中"
)
NAME_ENDINGS = ["花园", "家园", "名苑", "新城", "雅居", "华庭", "小区", "公馆"]
# The last two are in none of the product's word lists.
FAULTS = [
    ["家中停电", "突然没电了", "断电两个小时"],
    ["停水", "水龙头不出水", "家里没水"],
    ["电梯故障", "电梯坏了停运"],
    ["井盖破损", "门口井盖松动"],
    ["外墙脱落", "外墙瓷砖掉落"],
]
CLOSINGS = ["请尽快处理", "要求核实", "已等待多时，很着急", "请派人上门查看", ""]


def best_f1(groups: Sequence[int], known: Sequence[str]) -> float:
    """The mean F1 of the group that fits each known issue best. Group 0 is no group."""
    sizes, wanted, best = Counter(groups), Counter(filter(None, known)), Counter()
    for (group, issue), both in Counter(zip(groups, known, strict=True)).items():
        if issue:
            both, size = (both, sizes[group]) if group else (1, 1)
            best[issue] = max(best[issue], 200 * both / (size + wanted[issue]))
    return best.total() / len(wanted)


def templated(count: int, estates: int) -> tuple[list[str], list[str]]:
    """A utility's tickets, and each one's estate and fault."""
    rng = random.Random(0)
    stems = ("".join(rng.sample(NAME_CHARACTERS, rng.randint(2, 4))) for _ in range(estates))
    names = [stem + rng.choice(NAME_ENDINGS) for stem in stems]
    truth = [(rng.choice(names), rng.randrange(len(FAULTS))) for _ in range(count)]
    texts = [
        f"客户反映{name}{rng.randint(1, 30)}栋{rng.randint(1, 30)}0{rng.randint(1, 4)}室"
        f"{rng.choice(FAULTS[fault])}，{rng.choice(CLOSINGS)}"
        for name, fault in truth
    ]
    return texts, [f"{name}{fault}" for name, fault in truth]


def bertopic(args, name: str, texts: list[str], settings: list[list[int]]) -> dict | None:
    """The peer's results, which are kept; delete their file to run it again."""
    job, result = (args.work / f"bertopic-{name}{end}.json" for end in (".job", ""))
    if args.bertopic and not result.exists():
        job.write_text(json.dumps({"texts": texts, "settings": settings}), encoding="utf-8")
        peer = Path(__file__).with_name("bertopic_peer.py")
        subprocess.run([args.bertopic, peer, job, result], check=True)
    return json.loads(result.read_text(encoding="utf-8")) if result.exists() else None


def quality(args, texts: list[str], known: list[str]) -> None:
    show("hot-issues", f1=best_f1(find_hotspots(texts).numbers.tolist(), known))
    settings = [[size, neighbours] for neighbours in (3, 5, 15) for size in (2, 3, 5, 10)]
    if peer := bertopic(args, "hot-issues", texts, settings):
        scores = [best_f1([topic + 1 for topic in run["topics"]], known) for run in peer["runs"]]
        show("BERTopic", f1=max(scores), size_and_neighbours=settings[np.argmax(scores)])
    # No public set has long bodies with known issues, so each title is buried in a review.
    (reviews,) = columns(args.data / "long-reviews/train.csv", "text")
    bodies = [f"{r[:40]}。{text}。{r[40:]}" for text, r in zip(texts, reviews, strict=False)]
    for name, given in (("bodies", bodies), ("both", list(zip(texts, bodies, strict=True)))):
        show(f"buried titles, {name}", f1=best_f1(find_hotspots(given).numbers.tolist(), known))
    for count in (100, 100_000):
        tickets, truth = templated(count, max(4, count // 100))
        found = find_hotspots(tickets, progress=lambda share: None)
        show(f"{count} templated tickets", f1=best_f1(found.numbers.tolist(), truth))


def flags(texts: list[str], dates: list[str], people: list[str]) -> None:
    rng, last = random.Random(0), datetime.date.fromisoformat(max(dates))
    for count in (6, 3):
        hits = []
        for subject in PLANTED:
            for _ in range(5):
                end = last - datetime.timedelta(weeks=rng.randrange(40))
                when = [end - datetime.timedelta(rng.randrange(7)) for _ in range(count)]
                found = find_hotspots(
                    texts + rng.sample(subject.split("|"), count),
                    dates=dates + when,
                    people=people + [""] * count,
                    until=end,
                )
                hits.append(any((issue.rows >= len(texts)).sum() > 2 for issue in found.flagged))
        show(f"{count} planted tickets", flagged=sum(hits), of=len(hits))
    groups, false = find_hotspots(texts).numbers, []
    for _ in range(20):
        found = describe_issues(texts, groups, dates=rng.sample(dates, len(dates)), people=people)
        false.append(sum(len(issue.bursts) for issue in found.issues) / len(found.periods))
    show("shuffled dates", flags_a_week=float(np.mean(false)), worst=max(false))


def speed(args, texts: list[str]) -> None:
    news = (columns(args.data / f"news-titles/{part}.csv", "text")[0] for part in ("train", "test"))
    titles = [*texts, *next(news), *next(news)][:20_000]
    start = time.process_time()
    find_hotspots(titles, progress=lambda share: None).as_dict()
    show("20,000 titles", cpu_seconds=time.process_time() - start)
    if peer := bertopic(args, "20000", titles, [[3, 5]]):
        show("BERTopic", encoding=peer["encoding"], topics=peer["runs"][0]["seconds"])


def growth(args) -> None:
    largest = max(args.rows)
    piles = {"templated": templated(largest, largest // 100)[0]}
    piles["mixed"] = large_base(args.data, largest, set())
    for name, texts in piles.items():
        for count in args.rows:
            table = args.work / "hotspots-input.csv"
            with table.open("w", encoding="utf-8", newline="") as file:
                csv.writer(file).writerows(zip(["text", *texts[:count]]))
            for job in ("hotspots", "dedupe"):
                figures = command(job, table, "-o", args.work / "hotspots-output.csv")
                show(f"{job}, {count} {name}", **figures)


if __name__ == "__main__":
    parser = arguments(__doc__, ["quality", "flags", "speed", "growth"])
    parser.add_argument("--bertopic", metavar="PYTHON", help="a Python with bertopic and jieba")
    parser.add_argument("--rows", type=int, nargs="+", default=[10_000, 100_000])
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    table = args.data / "hot-issues/tickets.csv"
    texts, known, dates, people = columns(table, "text", "known", "date", "person")
    find_hotspots(texts).as_dict()
    if "quality" in args.sets:
        quality(args, texts, known)
    if "flags" in args.sets:
        flags(texts, dates, people)
    if "speed" in args.sets:
        speed(args, texts)
    if "growth" in args.sets:
        growth(args)
