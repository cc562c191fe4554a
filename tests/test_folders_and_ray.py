"""Folders of Parquet and CSV files, here and on Ray."""

import datetime
import os
from functools import partial

import pyarrow
import pyarrow.parquet
import pytest
from conftest import question_pairs, read_csv, tickets, write_csv
from servers import CASES

from gongdan import CaseBase, GongdanError, Matcher
from gongdan.engines.on_ray import ray_engine
from gongdan.tables.reader import read_table

ROWS = [
    {"n": n, "text": text, "text1": pair[0], "text2": pair[1]}
    for n, (text, pair) in enumerate(zip(tickets(700)[0] * 5, question_pairs(3500)[0], strict=True))
]


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "days").mkdir()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(ROWS[:2500]), tmp_path / "a")
    (tmp_path / "a").rename(folder / "a.parquet")
    lines = [[*ROWS[0]], *(row.values() for row in ROWS[2500:])]
    backwards = "\r\n".join(";".join(map(str, reversed(list(line)))) for line in lines)
    (folder / "b.CSV").write_text(backwards.replace("text2", "Text2"), encoding="gbk")
    for name in ("_SUCCESS", "notes.txt", "~$open.xlsx"):
        (folder / name).write_bytes(b"")
    return folder


def test_a_folder_is_its_files_end_to_end(run, model, folder, tmp_path):
    write_csv(tmp_path / "whole.csv", ROWS[0], (row.values() for row in ROWS))
    for source, output in (("whole.csv", "a.csv"), (folder, "b.csv")):
        run("classify", model, source, "-o", output)
    assert read_csv(tmp_path / "a.csv") == read_csv(tmp_path / "b.csv")
    run("classify", model, folder, "-o", folder / "out.csv").refused("input")
    (folder / "c.parquet").write_bytes(b"cut short")
    run("classify", model, folder, "-o", "o.csv").refused("c.parquet", "damaged")
    write_csv((folder / "c.parquet").rename(folder / "c.csv"), ["n", "text"], [[1, "停电"]])
    run("classify", model, folder, "-o", "o.csv").refused("c.csv", "same columns")


def test_parquet_keeps_types(run, model, tmp_path):
    cells = {"text": ["家里停电", None], "id": ["007", "8"], "n": [1, None], "x": [0.5, None]}
    cells["at"] = [datetime.datetime(2024, 1, 2, 3)] * 2
    with (tmp_path / "in.parquet").open("wb") as file:
        pyarrow.parquet.write_table(pyarrow.table(cells), file)
    run("classify", model, "in.parquet", "-o", "out.parquet")
    written = pyarrow.parquet.read_table("out.parquet").to_pydict()
    assert {name: written[name] for name in cells} == cells
    assert (written["predicted"], written["needs_review"][1]) == (["停电", ""], True)


@pytest.mark.ray
@pytest.mark.parametrize("command", ["classify", "match", "search"])
def test_ray_writes_the_same_file(run, model, folder, encoder, tmp_path, command):
    if command == "match":
        Matcher("accurate", encoder=encoder).fit(*question_pairs(400)).save("m")
    with CaseBase.open("b.db") as base:
        base.add(CASES)
    given = {
        "classify": [model, folder, "--always-review", "跳闸"],
        "match": ["m", folder],
        "search": ["b.db", "--queries", folder, "--where", "区县=东区"],
    }[command]
    here = run(command, *given, "-o", "here.csv", "--json").json
    assert run(command, *given, "-o", "ray.csv", "--engine", "ray", "--json").json == here
    assert (tmp_path / "ray.csv").read_bytes() == (tmp_path / "here.csv").read_bytes()


@pytest.mark.ray
def test_a_bad_row_on_a_worker_keeps_its_message(run, model, folder, tmp_path):
    with (folder / "b.CSV").open("ab") as file:
        file.write(b"\r\n1;2;3;4;5")
    run("classify", model, folder, "-o", "o.csv", "--engine", "ray").refused("b.CSV, line 1002")
    assert not (tmp_path / "o.csv").exists()


@pytest.mark.ray
def test_a_worker_that_dies_loses_and_repeats_no_row(folder, tmp_path):
    def numbers(died, batch):
        if batch[0][1][0] == 1000 and not died.exists():
            died.touch()
            os._exit(1)
        return [int(cells[0]) for _, cells in batch]

    with ray_engine(2) as engine:
        import ray

        assert {node["NodeManagerAddress"] for node in ray.nodes()} == {"127.0.0.1"}
        batches = list(engine(partial(numbers, tmp_path / "died"), read_table(folder), 250))
    assert (tmp_path / "died").exists()
    assert [number for batch in batches for number in batch] == list(range(len(ROWS)))


@pytest.mark.ray
def test_a_batch_that_always_kills_its_worker_ends_the_run(tmp_path):
    def fatal(attempts, batch):
        with attempts.open("ab") as file:
            file.write(b".")
        os._exit(1)

    table = read_table(write_csv(tmp_path / "t.csv", ["text"], [["停电"]]))
    with pytest.raises(GongdanError, match="keep dying"), ray_engine(1) as engine:
        list(engine(partial(fatal, tmp_path / "attempts"), table, 250))
    assert 2 <= (tmp_path / "attempts").stat().st_size <= 4
