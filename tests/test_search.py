import math
import random
import sqlite3
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import pairwise
from pathlib import Path

import pytest
from conftest import read_csv, write_csv
from hypothesis import given, settings
from hypothesis import strategies as st

from gongdan import CaseBase, GongdanError
from gongdan.files import is_url
from gongdan.index.bm25 import Parameters

HEADER = ["编号", "故障现象", "处理措施", "品牌"]
FAULTS = [
    ["001", "发动机冒黑烟", "清洗喷油嘴", "大众"],
    ["002", "发动机冒黑烟", "更换空气滤芯", "福特"],
    ["003", "GW4-126隔离开关发热", "打磨触头", "ABB"],
    ["004", "仪表显示E01", "更换传感器", "大众"],
    ["005", "仪表显示E07", "检查线束", "大众"],
    ["006", "变压器漏油", "更换密封垫", "ABB"],
]


@pytest.fixture
def base(run, location, tmp_path):
    run("cases", "add", location, write_csv(tmp_path / "faults.csv", HEADER, FAULTS))
    with CaseBase.open(location) as opened:
        yield opened


def ids(hits):
    return [hit.id for hit in hits]


def random_texts(rng, number):
    characters = [chr(0xAC00 + n) for n in range(150)]  # a script that folding leaves alone
    odds = [1 / (n + 1) for n in range(150)]
    return ["".join(rng.choices(characters, odds, k=rng.randint(1, 25))) for _ in range(number)]


def plain_bm25(texts, query):
    def terms(text):
        return Counter([*text, *map("".join, pairwise(text))])

    documents = [terms(text) for text in texts]
    mean = sum(d.total() for d in documents) / len(texts)
    scores = [0.0] * len(texts)
    k1, b, pair_weight = Parameters.for_length(mean)
    for term, asked in terms(query).items():
        holders = [n for n, document in enumerate(documents) if term in document]
        rarity = math.log(1 + (len(texts) - len(holders) + 0.5) / (len(holders) + 0.5))
        for n in holders:
            damping = k1 * (1 - b + b * documents[n].total() / mean)
            repeats = documents[n][term]
            scores[n] += (
                asked * rarity * (pair_weight if term[1:] else 1) * repeats / (repeats + damping)
            )
    return scores


@settings(max_examples=15)
@given(st.integers(0, 10**6), st.sampled_from([1, 3, 10]))
def test_pruned_search_equals_a_plain_bm25(new_location, seed, k):
    rng = random.Random(seed)
    texts = random_texts(rng, 1200)
    with CaseBase.open(new_location()) as base:
        cases = [{"id": n, "text": text, "odd": n % 2} for n, text in enumerate(texts)]
        base.add(cases[:1100])
        base.add(cases[1100:])
        for query in random_texts(rng, 6):
            expected = plain_bm25(texts, query)
            for where, pool in ((None, expected), ({"odd": 1}, expected[1::2])):
                hits = base.search(query, k, where=where, weak=True)
                best = [score for score in sorted(pool, reverse=True)[:k] if score]
                assert [hit.score for hit in hits] == pytest.approx(best, rel=1e-4)
                assert [expected[int(hit.id)] for hit in hits] == pytest.approx(best, rel=1e-4)


@settings(max_examples=15)
@given(st.integers(0, 10**6), st.lists(st.sampled_from([-20, -1, 1, 5, 150]), max_size=8))
def test_any_history_ranks_like_a_fresh_base(new_location, seed, steps):
    rng, path = random.Random(seed), new_location()
    pool, queries, stored = random_texts(rng, 120), random_texts(rng, 8), {"first": "가각"}
    with CaseBase.open(path) as base, CaseBase.open(path) as watcher:
        base.add({"id": "first", "text": "가각"})
        for step in steps:
            if step > 0:
                changed = {str(rng.randrange(300)): rng.choice(pool) for _ in range(step)}
                base.add({"id": key, "text": text} for key, text in changed.items())
                stored |= changed
            else:
                gone = rng.sample(sorted(stored), min(-step, len(stored) - 1))
                base.remove(gone)
                stored = {key: text for key, text in stored.items() if key not in gone}
            watcher.search_many(queries)
        with CaseBase.open(new_location()) as fresh:
            fresh.add({"id": key, "text": stored[key]} for key in sorted(stored))
            assert (
                base.search_many(queries)
                == watcher.search_many(queries)
                == fresh.search_many(queries)
            )


def test_both_fixes_of_a_repeated_symptom_are_found(base):
    hits = base.search("车子發動機冒黑烟了", k=1000)
    assert {hit.answer for hit in hits[:2]} == {"清洗喷油嘴", "更换空气滤芯"}
    assert hits[0].phrases == ["发动机冒黑烟"]


def test_hits_outlive_their_cases(base):
    (hit,) = base.search("漏油")
    base.remove("006")
    base.close()
    assert (hit.id, hit.answer, hit.fields) == ("006", "更换密封垫", {"品牌": "ABB"})


def test_codes(base):
    forms = base.search_many(["gw4-126", "GW4-126", "ＧＷ４－１２６"])
    assert forms[0] == forms[1] == forms[2]
    assert (ids(forms[0]), forms[0][0].phrases) == (["003"], ["GW4-126"])
    assert ids(base.search("e01")) == ["004"]


def test_filters_apply_before_the_cut(base, location, run):
    for brand, case_id in (("大众", "001"), ("福特", "002")):
        assert ids(base.search("冒黑烟", 1, where={"品牌": brand})) == [case_id]
    either = run(
        "search", location, "漏油冒烟", "--where", "品牌=abb", "--where", "品牌=福特", "--json"
    )
    assert {hit["id"] for hit in either.json} == {"002", "006"}
    run("search", location, "漏油", "--where", "车型=甲").refused("车型", "品牌")


def test_the_dictionary_stays_with_the_base(base, location, run, tmp_path):
    assert not base.search("主机")[0].phrases[0][1:]
    (tmp_path / "words.txt").write_text("变压器，主机，B1\n隔离开关=刀闸\n", encoding="gbk")
    run("cases", "dictionary", location, "words.txt")
    base.add({"id": "007", "text": "刀闸卡涩"})
    assert (base.search("主机")[0].id, base.search("主机")[0].phrases) == ("006", ["变压器"])
    assert set(ids(base.search("隔离开关"))) == {"003", "007"}
    assert not base.search("B12")
    with pytest.raises(GongdanError, match="both"):
        base.set_dictionary([["甲", "乙"], ["丙", "乙"]])


def test_adding_again_updates_or_changes_nothing(base, location, run, tmp_path):
    assert run("cases", "add", location, "faults.csv", "--json").json["unchanged"] == 6
    run("cases", "export", location, "-o", "all.xlsx")
    assert run("cases", "add", location, "all.xlsx", "--json").json["unchanged"] == 6
    write_csv(tmp_path / "new.csv", HEADER, [["006", "套管开裂", "更换套管", "ABB"]])
    assert run("cases", "add", location, "new.csv", "--id", "编号", "--json").json["updated"] == 1
    assert (ids(base.search("套管")), base.search("漏油")) == (["006"], [])
    run("cases", "remove", location, "006")
    assert (len(base), base.search("套管")) == (5, [])


def test_cases_without_ids_and_with_several_answer_columns(run, tmp_path):
    write_csv(tmp_path / "t.csv", HEADER[1:], [row[1:] for row in FAULTS])
    for added in (6, 0):
        answers = ["--answer", "处理措施", "--answer", "品牌", "--json"]
        assert run("cases", "add", "b", "t.csv", *answers).json["added"] == added
    run("cases", "export", "b", "-o", "all.csv")
    first = read_csv(tmp_path / "all.csv")[0]
    assert (first["answer"], first["品牌"]) == ("清洗喷油嘴\n大众", "大众")


def test_a_table_of_queries(base, location, run, tmp_path):
    write_csv(tmp_path / "q.csv", ["n", "text"], [[1, "漏油"], [2, ""], [3, "鸟"], [4, "冒黑烟"]])
    run("search", location, "--queries", "q.csv", "-o", "hits.csv")
    rows = read_csv(tmp_path / "hits.csv")
    assert list(rows[0])[:6] == ["query_row", "rank", "id", "score", "text", "answer"]
    assert [(row["query_row"], row["rank"]) for row in rows] == [("1", "1"), ("4", "1"), ("4", "2")]


def test_bad_input_changes_nothing(base, location, run, tmp_path):
    write_csv(tmp_path / "twice.csv", HEADER, [["9", "甲", "", ""], ["9", "乙", "", ""]])
    with closing(sqlite3.connect(tmp_path / "other.db")) as other:
        other.execute("CREATE TABLE mine (x)")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert "No hits" in run("search", location, "小鸟").out
    run("search", location, " ").refused("empty")
    run("search", location, "漏油", "-k", "0").refused("1 or more")
    run("search", location, "漏油", "--method", "sif").refused("cases fit")
    for command in (
        ["search", "typo/b.db", "漏油"],
        ["cases", "remove", "b.db", "1"],
        ["cases", "fit", "b.db"],
    ):
        run(*command).refused("no case base")
    for target in (location, "new.db"):
        run("cases", "add", target, "twice.csv").refused("row 3", "row 2")
    for target in ("faults.csv", "other.db", "."):
        run("cases", "add", target, "faults.csv").refused("not a case base")
    run("cases", "remove", location, "001", "999").refused("999")
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_opening_reads_the_stored_index_and_repairs_a_damaged_one(tmp_path, monkeypatch):
    from gongdan.cases import block

    path, texts = tmp_path / "b.db", random_texts(random.Random(0), 500)
    with CaseBase.open(path) as base:
        base.add(texts)
        expected = base.search(texts[0])
    indexed, terms_of = [], block.document_terms
    monkeypatch.setattr(
        block,
        "document_terms",
        lambda texts, *rest: indexed.extend(texts) or terms_of(texts, *rest),
    )
    for damage, rebuilds in ((False, False), (True, True), (False, False)):
        if damage:
            with closing(sqlite3.connect(path)) as raw, raw:
                raw.execute("UPDATE files SET data = substr(data, 2)")
        indexed.clear()
        with CaseBase.open(path) as base:
            assert base.search(texts[0]) == expected
        assert bool(indexed) == rebuilds


WRITER = """
import sys
from gongdan import CaseBase
path, name, batches, size = sys.argv[1:]
base = CaseBase.open(path)
for batch in range(int(batches)):
    ids = [f"{name}-{batch}-{n}" for n in range(int(size))]
    base.add({"id": key, "text": f"故障 {key}"} for key in ids)
    print(batch, flush=True)
"""


def start_writer(*arguments):
    command = [sys.executable, "-c", WRITER, *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE)


def assert_whole(base, path):
    if not is_url(path):
        with closing(sqlite3.connect(path)) as raw:
            assert raw.execute("PRAGMA integrity_check").fetchone() == ("ok",)
    assert set(ids(base.search("故障", k=10**6))) == {case.id for case in base}


def test_a_kill_during_an_import_loses_nothing_acknowledged(location):
    path, journal, size = location, Path(f"{location}-journal"), 4000
    for name, delay in (("a", 0), ("b", 0.03), ("c", 0.08)):
        with start_writer(path, name, 1000, size) as writer:
            assert writer.stdout.readline()
            while not (is_url(path) or journal.exists()) and writer.poll() is None:
                time.sleep(0.001)
            time.sleep(delay)
            writer.kill()
            acknowledged = 1 + len(writer.stdout.readlines())
        with CaseBase.open(path) as base:
            stored = sum(case.id.startswith(f"{name}-") for case in base)
            assert stored in (acknowledged * size, (acknowledged + 1) * size)
            assert_whole(base, path)


def test_two_writers_create_and_fill_one_base(location):
    path = location
    with start_writer(path, "a", 40, 10) as first, start_writer(path, "b", 40, 10) as second:
        assert (first.wait(), second.wait()) == (0, 0)
    with CaseBase.open(path) as base:
        assert len(base) == 800
        assert_whole(base, path)


def test_threads_see_their_own_changes(base):
    def work(worker):
        for step in range(40):
            code = f"w{worker}s{step}"
            base.add({"id": worker, "text": f"故障 {code}"})
            assert ids(base.search(f"故障 {code}"))[0] == str(worker)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    assert len(base) == len(FAULTS) + 4


TYPED = {
    "锅炉报F-28熄火": ["F28", "f 28熄火", "锅炉报F28"],
    "锅炉报F29熄火": ["F-29", "锅炉报F 29"],
    "SCB10-630变压器过热": ["SCB10", "scb10630", "SCB10 630"],
    "X1Carbon键盘失灵，外接键盘正常，重装驱动无效": ["x1carbon", "X1Car"],
    "P0171混合气过稀，清洗节气门以后故障灯仍然点亮": ["P0171"],
    "P0171B": ["P0171B"],
    "安装报0xC1900101": ["C1900101", "1900101"],
    "380V电机缺相": ["380伏电机", "380 v"],
    "220伏电机嗡嗡响": ["220V电机"],
    "Ⅱ段母线失压": ["II段母线"],
    "Ⅰ段母线失压": ["I段母线"],
    "C#编译失败": ["c#编译"],
    "C++编译失败": ["c++编译"],
    "⻛机⻮轮箱": ["风机", "齿轮"],
    "水泵轴承磨损": ["水蹦周成", "GD-2024-0016", "加注黄油"],
    "黄色油漆脱落": [],
}


def test_cases_are_found_as_people_type(tmp_path):
    with CaseBase.open(tmp_path / "b.db") as base:
        base.add(
            {"id": f"GD-2024-{n:04}", "text": text, "answer": "加注黄油" * ("轴承" in text)}
            for n, text in enumerate(TYPED, 2)
        )
        queries = {query: text for text, typed in TYPED.items() for query in typed}
        found = dict(zip(queries, base.search_many(queries, 2), strict=True))
        assert {query: hits and hits[0].text for query, hits in found.items()} == queries
        assert all(len({hit.score for hit in hits}) == len(hits) for hits in found.values())


def test_nothing_relevant_gives_no_hits(base, location, run):
    query = "附近哪家饭店的油条好吃"
    assert (base.search(query), ids(base.search(query, weak=True))[:1]) == ([], ["006"])
    assert "--weak" in run("search", location, query).out
    assert ids(base.search("我们站里那台设备最近好像一直在漏油"))[0] == "006"
