"""Tables into a case base and out again."""

import pytest
from conftest import write_csv
from test_tables import workbook

from gongdan import CaseBase
from gongdan.cases.case_tables import export_cases, import_table
from gongdan.cli.word_options import dictionary_groups
from gongdan.errors import ConflictError
from gongdan.tables.reader import read_table

JANUARY = ["冷却水泵运行时异响", "进水阀门关不严", "配电柜指示灯不亮"]
FEBRUARY = ["传送带向左跑偏", "空压机频繁启停", "电机外壳温度偏高"]
TEMPLATE = "值班员巡检时发现：{}。请检修班尽快安排人员到场处理，并回复处理结果。"


@pytest.fixture
def base(tmp_path):
    with CaseBase.open(tmp_path / "cases.db") as opened:
        yield opened


def numbered(path, texts, header=("编号", "故障现象")):
    return read_table(write_csv(path / "t.csv", header, enumerate(texts, 1)))


@pytest.mark.parametrize("template", ["{}", TEMPLATE])
def test_a_guessed_id_does_not_replace_unrelated_cases(base, tmp_path, template):
    import_table(base, numbered(tmp_path, map(template.format, JANUARY)))
    february = numbered(tmp_path, map(template.format, FEBRUARY))
    with pytest.raises(ConflictError, match="3 of the ids in the column 编号"):
        import_table(base, february)
    assert [case.text for case in base] == [*map(template.format, JANUARY)]
    assert import_table(base, february, "").changes.added == 3
    assert import_table(base, february, "编号").changes.updated == 3


@pytest.mark.parametrize("template", ["{}", TEMPLATE])
@pytest.mark.parametrize(
    ("edited", "updated"),
    [([f"2号{text}（已核实）" for text in JANUARY], 3), ([*JANUARY[:2], FEBRUARY[0]], 1)],
)
def test_a_guessed_id_updates_edited_cases(base, tmp_path, template, edited, updated):
    import_table(base, numbered(tmp_path, map(template.format, JANUARY)))
    done = import_table(base, numbered(tmp_path, map(template.format, edited)))
    assert done.changes.updated == updated


def test_a_dictionarys_comments_header_and_notes_are_no_words(tmp_path):
    rows = [["# 三月版"], ["标准词", "同义词1"], ["停电", "没电"]]
    path = workbook(tmp_path / "a.xlsx", 说明=[["每行一组"]], 词典=rows)
    assert dictionary_groups(path, None) == [["停电", "没电"]]


def test_an_export_always_updates(base, tmp_path):
    import_table(base, numbered(tmp_path, JANUARY))
    rewritten = numbered(tmp_path, FEBRUARY, ("id", "text", "answer"))
    assert import_table(base, rewritten).changes.updated == 3


def test_an_import_without_answers_says_so(base, tmp_path):
    def notes(header, row):
        table = read_table(write_csv(tmp_path / "t.csv", header, [row]))
        return [note.code for note in import_table(base, table).notes]

    assert notes(["问题", "口径"], ["怎么过户", "带证件办理"]) == ["case_tables.no_answers"]
    assert notes(["问题", "答复"], ["怎么过户", ""]) == ["case_tables.empty_answers"]
    assert notes(["问题", "答复意见"], ["怎么过户", "带证件办理"]) == []


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "jsonl", "parquet"])
def test_adding_an_export_changes_nothing(base, tmp_path, suffix):
    base.add(
        [
            {"id": "-7a", "text": "-48V电源告警", "answer": "'=1", "ID": "@甲", "=内容": "#N/A"},
            {"id": "合计", "text": "4条"},
            {"id": "007", "text": '="1"', "answer": "甲,乙,丙,丁\n008,戊,己,庚,辛", "Text": "+1+1"},
            {"id": "009", "text": "#N/A", "answer": "#REF!"},
        ]
    )
    export_cases(base, tmp_path / f"all.{suffix}")
    changes = import_table(base, read_table(tmp_path / f"all.{suffix}")).changes
    assert (changes.unchanged, len(base)) == (4, 4)
