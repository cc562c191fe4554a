import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import openpyxl
import pytest
from conftest import read_csv, tickets, write_csv
from typer.main import get_command

from gongdan import Classifier
from gongdan.cli.app import program
from gongdan.report.masking import masked


@pytest.fixture
def history(tmp_path):
    return write_csv(tmp_path / "历史.csv", ["内容", "分类"], zip(*tickets(200), strict=True))


def test_from_history_to_a_routed_sheet(run, history, tmp_path):
    (tmp_path / "words.txt").write_text("触电\n冒烟\n", encoding="gbk")
    trained = run("train", history, "-o", "m", "--always-review", "words.txt")
    assert "will be routed unseen" in trained.out
    assert "内容 as the text" in trained.err
    rows = [["007", "家里停电了", "旧"], ["008", "", "=1+1"], ["009", "家里停电冒烟", ""]]
    write_csv(tmp_path / "今天.csv", ["编号", "内容", "reason"], rows)
    assert run("classify", "m", "今天.csv", "-o", "out.xlsx", "--json").json["needs_review"] == 2
    header, *routed = openpyxl.load_workbook(tmp_path / "out.xlsx").active.values
    assert header[2:] == (
        "reason_input",
        "predicted",
        "confidence",
        "needs_review",
        "reason",
        "second",
    )
    assert [[cell or "" for cell in row[:3]] for row in routed] == rows
    assert [(row[3], row[5]) for row in routed] == [("停电", False), (None, True), ("停电", True)]
    assert "停电" in routed[0][6]
    assert "冒烟" in routed[2][6]


def test_levels_and_several_text_columns(run, tmp_path):
    rows = [
        [t[:3], t[3:], "故障" if label == "停电" else "营业", label, f"2024/1/{n % 28 + 1}"]
        for n, (t, label) in enumerate(zip(*tickets(200), strict=True))
    ]
    write_csv(tmp_path / "h.csv", ["标题", "正文", "一级分类", "二级分类", "日期"], rows)
    columns = ["--text", "标题", "--text", "正文", "--date", "日期"]
    assert run("train", "h.csv", "-o", "m", *columns, "--json").json["validation"] == "latest"
    run("classify", "m", "h.csv", "-o", "o.csv")
    for row in read_csv(tmp_path / "o.csv"):
        assert row["predicted"] == f"{row['一级分类']}/{row['二级分类']}"
        assert row["predicted_一级分类"] == row["一级分类"]
    assert list(run("evaluate", "m", "h.csv", "--json").json["levels"]) == ["一级分类", "二级分类"]
    write_csv(tmp_path / "less.csv", ["正文"], [["停电"]])
    run("classify", "m", "less.csv", "-o", "o.csv").refused("标题")


def test_label_spellings_are_one_class(run, tmp_path):
    rows = [("家里停电", "Outage"), ("断电了", "outage "), ("没电", "Outage"), ("电费高", "Bill")]
    write_csv(tmp_path / "h.csv", ["text", "label"], rows)
    run("train", "h.csv", "-o", "m")
    assert Classifier.load(tmp_path / "m").classes_.tolist() == ["Bill", "Outage"]


def test_the_report_is_self_contained_and_masked(run, model, tmp_path):
    private = "家里停电<script>，电话138 0013 8000，身份证11010519491231002X"
    write_csv(tmp_path / "t.csv", ["text", "label"], [(private, "电费"), ("账单不对", "电费")])
    for language, heading in (("zh", "混淆矩阵"), ("en", "Confusion matrix")):
        outcome = run(
            "evaluate", model, "t.csv", "--report", "r.html", "--lang", language, "--json"
        )
        assert outcome.json["accuracy"] == 0.5
        page = (tmp_path / "r.html").read_text(encoding="utf-8")
        assert heading in page
        assert "家里停电&lt;script&gt;" in page
        assert not re.search("0013|1949|<script|https?:|src=", page)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("打１３８００１３８０００找我", "打***********找我"),
        ("(010)8888-1234", "(***)****-****"),
        ("wang.li@example.com", "***@example.com"),
        ("2024-01-05 08:30 的10kV线路，380V", "2024-01-05 08:30 的10kV线路，380V"),
    ],
)
def test_masking(text, expected):
    assert masked(text) == expected


def test_audit_finds_each_kind_of_problem(run, tmp_path):
    rows = list(zip(*tickets(200), strict=True))
    rows += [
        ("楼里停电没电跳闸", "电费"),
        ("请问一下", "停电"),
        ("请问一下！", "报装"),
        ("电杆倒了", "隐患"),
    ]
    write_csv(tmp_path / "h.csv", ["text", "label"], rows)
    run("audit", "h.csv", "-o", "a.csv")
    found = {(int(r["row"]), r["problem"], r["suggested"]) for r in read_csv(tmp_path / "a.csv")}
    expected = {(202, "wrong_label", "停电"), (203, "conflict", ""), (205, "thin_class", "")}
    assert expected <= found
    assert min(found)[0] == 202


def test_bad_input_gets_one_message_and_writes_nothing(run, history, model, tmp_path):
    write_csv(tmp_path / "one.csv", ["text", "label"], [("停电", "a"), ("断电", "a")])
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "notes.txt").write_text("keep", encoding="utf-8")
    before = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")}
    run("train", history, "-o", "m", "--text", "正文").refused("正文", "内容, 分类")
    run("train", history, "-o", "m", "--date", "内容").refused("row 2", "not a date")
    run("train", history, "-o", "m", "--always-review", "typo.txt").refused("typo.txt")
    run("train", "one.csv", "-o", "m").refused("only one class")
    run("train", "missing.csv", "-o", "m").refused("does not exist")
    run("train", history, "-o", "mine").refused("notes.txt")
    run("train", history, "-o", ".").refused("input")
    run("classify", model, history, "-o", history).refused("input")
    run("classify", model, history, "-o", model / "out.csv").refused("input")
    run("classify", model, history, "-o", "out.pdf").refused(".xlsx")
    run("classify", "mine", history, "-o", "out.csv").refused("gongdan.json")
    run("evaluate", model, history, "--report", history).refused("input")
    run("evaluate", model, "one.csv").refused("None of these labels")
    assert {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")} == before


@pytest.mark.parametrize("name", ["gongdan.json", "classifier.json", "linear.safetensors"])
def test_a_damaged_model_is_refused(run, model, history, tmp_path, name):
    copy = shutil.copytree(model, tmp_path / "m")
    (copy / name).write_bytes((copy / name).read_bytes()[:-3])
    run("classify", copy, history, "-o", "o.csv").refused("damaged")


def test_a_newer_format_is_refused(run, model, history, tmp_path):
    manifest = shutil.copytree(model, tmp_path / "m") / "gongdan.json"
    newer = json.loads(manifest.read_bytes()) | {"format_version": 99}
    manifest.write_text(json.dumps(newer), encoding="utf-8")
    run("classify", "m", history, "-o", "o.csv").refused("newer")


@pytest.mark.parametrize("failing_rename", [1, 2])
def test_an_interrupted_save_keeps_the_earlier_model(model, tmp_path, monkeypatch, failing_rename):
    copy, rename, calls = shutil.copytree(model, tmp_path / "m"), Path.rename, []

    def interrupted(path, target):
        calls.append(path)
        if len(calls) == failing_rename:
            raise KeyboardInterrupt
        return rename(path, target)

    monkeypatch.setattr(Path, "rename", interrupted)
    with pytest.raises(KeyboardInterrupt):
        Classifier().fit(["甲", "乙"], ["a", "b"]).save(copy)
    assert Classifier.load(copy).predict(["家里停电"])[0] == "停电"
    assert list(tmp_path.iterdir()) == [copy]


def test_the_demo_runs_twice_and_replaces_nothing(run, tmp_path):
    shown = run("demo").out
    for expected in ("model-written", "清洗喷油嘴", "清除病叶", "No answer"):
        assert expected in shown
    assert run("demo").code == 0
    for folder in ("gongdan-demo", "gongdan-demo-2"):
        assert (tmp_path / folder / "report.html").is_file()
        rows = list(openpyxl.load_workbook(tmp_path / folder / "routed.xlsx").active.values)
        assert {row[4] for row in rows[1:]} == {True, False}


def test_help_loads_no_numerical_library():
    code = """if True:
        import sys, gongdan.cli.app
        gongdan.cli.app.program()
        print({"numpy", "numba", "sqlalchemy"} & {*sys.modules})
    """
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b"set()"


def test_every_command_and_option_is_documented():
    docs = Path(__file__).parents[1] / "docs"
    manual = "".join(page.read_text(encoding="utf-8") for page in docs.glob("*.md"))

    def check(name, command):
        assert name in manual
        for parameter in command.params:
            if parameter.param_type_name == "option":
                assert any(option in manual for option in parameter.opts), parameter.opts
        for child_name, child in getattr(command, "commands", {}).items():
            check(f"{name} {child_name}", child)

    check("gongdan", get_command(program()))
