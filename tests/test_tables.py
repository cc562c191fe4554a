import csv
import datetime
import io
import json
import zipfile

import openpyxl
import pytest
import xlwt
from conftest import read_csv
from hypothesis import given
from hypothesis import strategies as st
from odf import opendocument
from odf import table as odf_table
from odf import text as odf_text

from gongdan import GongdanError
from gongdan.tables import roles
from gongdan.tables.cells import as_time
from gongdan.tables.columns import choose
from gongdan.tables.reader import read_table
from gongdan.tables.writer import write_table

HEADER = ["编号", "受理内容", "分类"]
ROWS = [["00123", "家里停电，请处理", "停电"], ["00124", '账单"不对"\n第二行', "电费"]]


def contents(path, **options):
    table = read_table(path, **options)
    return [table.columns, *(cells for _, cells in table.load())]


def delimited(rows, separator=","):
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=separator).writerows(rows)
    return buffer.getvalue()


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


cell = st.text('停电费表，。,;|\t"\n a1', min_size=1, max_size=12).filter(str.strip)


@given(
    rows=st.lists(st.lists(cell, min_size=3, max_size=3), min_size=1, max_size=8),
    separator=st.sampled_from(",;\t|"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "gbk", "utf-16"]),
    title=st.sampled_from([[], [["一月工单"]], [["一月工单", "", ""], [], ["制表：", "客服部"]]]),
    blank=st.sampled_from([[], [[]], [["", "", ""]]]),
)
def test_any_saved_form_reads_like_the_clean_one(tmp_path, rows, separator, encoding, title, blank):
    path = tmp_path / "工单.csv"
    path.write_bytes(delimited([*title, HEADER, *blank, *rows, *blank], separator).encode(encoding))
    assert contents(path) == [HEADER, *rows]


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        (
            "a.txt",
            "停电了,请处理\n\n电费高,请核实\n",
            [["text"], ["停电了,请处理"], ["电费高,请核实"]],
        ),
        ("a.txt", "有漏电现象\n电费问题\n", [["text"], ["有漏电现象"], ["电费问题"]]),
        ("a.txt", "text\tlabel\n停电\t甲\n", [["text", "label"], ["停电", "甲"]]),
        ("a.csv", "text\n停电,请处理\n电费,请核实\n", [["text"], ["停电,请处理"], ["电费,请核实"]]),
        ("a.csv", 'text\n停电\n""\n', [["text"], ["停电"], [""]]),
        ("a.csv", "一月工单\ntext\n停电\n", [["text"], ["停电"]]),
        (
            "a.csv",
            "text,label\n停电\n电费\n报装\n",
            [["text", "label"], ["停电", ""], ["电费", ""], ["报装", ""]],
        ),
        ("a.csv", "```csv\ntext,n\n停电了\0,1\n```\n", [["text", "n"], ["停电了\0", "1"]]),
        ("a.csv", "text\n停电,有漏电现象\n电费高\n", [["text"], ["停电,有漏电现象"], ["电费高"]]),
        ("a.txt", "有漏电现象，还有电费问题\n", [["text"], ["有漏电现象，还有电费问题"]]),
        ("a.csv", "sep=;\ntext;label\n停电;甲\n", [["text", "label"], ["停电", "甲"]]),
        ("a.csv", ",text\n0,停电\n1,电费\n", [["column_1", "text"], ["0", "停电"], ["1", "电费"]]),
        (
            "a.csv",
            "甲,乙\n停电,问题\n电费,内容\n",
            [["甲", "乙"], ["停电", "问题"], ["电费", "内容"]],
        ),
        (
            "a.csv",
            "text,label\n停电,甲\ntext,label\n电费,乙\n",
            [["text", "label"], ["停电", "甲"], ["电费", "乙"]],
        ),
        ("a.tsv", 'text\tlabel\n"急"停电\t甲\n', [["text", "label"], ['"急"停电', "甲"]]),
        (
            "a.jsonl",
            '{"text":"停电"}\n\n{"n":1,"text":"电费"}\n',
            [["text", "n"], ["停电", None], ["电费", 1]],
        ),
    ],
)
def test_typed_files(tmp_path, name, text, expected):
    (tmp_path / name).write_text(text, encoding="utf-8")
    assert contents(tmp_path / name) == expected


@pytest.mark.parametrize("encoding", ["utf-8", "gbk", "utf-16"])
def test_a_file_longer_than_the_sample_keeps_its_encoding(tmp_path, encoding):
    rows = [[str(n), "家里停电上门处理" * 5, "停电"] for n in range(15_000)]
    (tmp_path / "a.csv").write_bytes(delimited([HEADER, *rows]).encode(encoding))
    assert contents(tmp_path / "a.csv")[1:] == rows


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", b"", "empty"),
        ("a.csv", b'text,label\n"open,x\nnext,y\n', "line 2"),
        ("a.csv", b"text,label\na,x\nb,c,y\nd,x\n", "line 3 has more cells"),
        ("a.csv", b"PK\x03\x04\x00\x00\xff\xfe", "not text"),
        ("a.jsonl", b'{"text": "a"}\n[1]\n', "line 2"),
        ("a.xlsx", b"text,label", "not really a workbook"),
        pytest.param("a.csv", b"x" * 2**21, "limit of 1 MB", id="endless line"),
        ("a.pdf", b"x", "Use .xlsx"),
    ],
)
def test_bad_files_name_the_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(GongdanError, match=cause):
        contents(tmp_path / name)


def test_files_past_the_limits_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("gongdan.tables.workbook.MAX_UNPACKED_BYTES", 1000)
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sheet.xml", " " * 2000)
    with pytest.raises(GongdanError, match="past the limit"):
        contents(tmp_path / "a.xlsx")
    monkeypatch.setattr("gongdan.tables.table.MAX_LOADED_BYTES", 5)
    (tmp_path / "a.csv").write_bytes(b"text\nabcdef\n")
    with pytest.raises(GongdanError, match="limit"):
        contents(tmp_path / "a.csv")


def test_xlsx_xls_and_ods_read_alike(tmp_path):
    rows = [["一月工单"], [], HEADER, ROWS[0], [], [7, "电费太高", "电费"]]
    workbook(tmp_path / "a.xlsx", 工单=rows)
    old, open_document = xlwt.Workbook(), opendocument.OpenDocumentSpreadsheet()
    old_sheet, open_sheet = old.add_sheet("工单"), odf_table.Table(name="工单")
    for r, row in enumerate(rows):
        open_row = odf_table.TableRow(parent=open_sheet)
        for c, value in enumerate(row or [""]):
            old_sheet.write(r, c, value)
            kind = {"valuetype": "float", "value": 7} if value == 7 else {"valuetype": "string"}
            odf_text.P(text=str(value), parent=odf_table.TableCell(parent=open_row, **kind))
    old.save(tmp_path / "a.xls")
    open_document.spreadsheet.addElement(open_sheet)
    open_document.save(str(tmp_path / "a.ods"))
    for name in ("a.xlsx", "a.xls", "a.ods"):
        assert repr(contents(tmp_path / name)) == repr([HEADER, ROWS[0], rows[-1]])


def test_sheets(tmp_path):
    path = workbook(tmp_path / "a.xlsx", 说明=[["请勿修改"]], 一月=[HEADER, ROWS[0]])
    assert contents(path)[1] == ROWS[0]
    workbook(path, 一月=[HEADER, ROWS[0]], 二月=[HEADER, ROWS[1]])
    assert contents(path, sheet="二月")[1] == contents(path, sheet="2")[1] == ROWS[1]
    for sheet in (None, "三月"):
        with pytest.raises(GongdanError, match="一月, 二月"):
            contents(path, sheet=sheet)


def test_a_merged_category_belongs_to_each_row(tmp_path):
    path = workbook(tmp_path / "a.xlsx", 一月=[HEADER, ROWS[0], ["2", "又停电了"]])
    book = openpyxl.load_workbook(path)
    book.active.merge_cells("C2:C3")
    book.save(path)
    assert contents(path)[2] == ["2", "又停电了", "停电"]


@pytest.mark.parametrize(
    ("header", "role", "expected"),
    [
        ("编号, TEXT ,Label", roles.TEXT, ["TEXT"]),
        ("受理内容,答复内容,分类", roles.TEXT, ["受理内容"]),
        ("二级分类,内容,一级分类", roles.LABEL, ["一级分类", "二级分类"]),
        ("受理内容,故障描述,分类", roles.TEXT, None),
        ("内容,业务类型,客户类别", roles.LABEL, None),
        ("text,text,label", roles.TEXT, None),
        ("设备编号,内容,分类", roles.ID, None),
    ],
)
def test_a_column_is_guessed_only_without_doubt(tmp_path, header, role, expected):
    (tmp_path / "a.csv").write_text(f"{header}\n1,2,3\n", encoding="utf-8")
    table = read_table(tmp_path / "a.csv")
    if expected:
        assert choose(table, role).names == expected
    else:
        with pytest.raises(GongdanError, match="Its columns are"):
            choose(table, role)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2024/1/5 8:30", (2024, 1, 5, 8, 30)),
        ("2024年1月5日 下午3:04:05", (2024, 1, 5, 15, 4, 5)),
        ("45296.5", (2024, 1, 5, 12)),
        ("20240105", (2024, 1, 5)),
        ("2024-01-05T08:00:00+08:00", (2024, 1, 5)),
        ("01/02/2024", None),
        ("2024-13-01", None),
    ],
)
def test_dates(text, expected):
    assert as_time(text) == (expected and datetime.datetime(*expected))


@given(st.lists(st.text('=+-@<>r/停 1"\n,', min_size=1).filter(str.strip), min_size=1, max_size=5))
def test_xlsx_keeps_every_text_as_text(tmp_path, texts):
    texts = [*texts, "=1+1", "00123", "<r><t>x</t></r>", "http://a.example"]
    write_table(tmp_path / "a.xlsx", ["text"], [[text] for text in texts])
    cells = [row[0] for row in openpyxl.load_workbook(tmp_path / "a.xlsx").active.iter_rows()]
    assert [(c.value, c.data_type) for c in cells[1:]] == [(text, "s") for text in texts]


def test_xlsx_keeps_numbers_and_dates(tmp_path):
    row = [13800000000, 1.5, datetime.datetime(2024, 1, 5, 8, 30), True]
    write_table(tmp_path / "a.xlsx", list("abcde"), [[*row, 10**17 + 1]])
    assert contents(tmp_path / "a.xlsx")[1] == [*row, "100000000000000001"]


def test_csv_escapes_formulas_and_nothing_else(tmp_path):
    risky, safe = ["=1+1", "+A1", "-1+2", "@SUM(A1)", "\t=1", "＝1"], ["00123", "-5", "-", "a=b"]
    write_table(tmp_path / "a.csv", ["=h"], [[text] for text in risky + safe])
    assert (tmp_path / "a.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    assert [row["'=h"] for row in read_csv(tmp_path / "a.csv")] == [f"'{t}" for t in risky] + safe


def test_jsonl_keeps_columns_of_the_same_name(tmp_path):
    write_table(tmp_path / "a.jsonl", ["a", "a"], [[1, "停"]])
    assert json.loads((tmp_path / "a.jsonl").read_bytes()) == {"a": 1, "a_": "停"}


def test_a_failed_write_leaves_the_earlier_file(tmp_path):
    (tmp_path / "a.xlsx").write_bytes(b"earlier")
    with pytest.raises(GongdanError, match="32,767"):
        write_table(tmp_path / "a.xlsx", ["text"], [["停" * 40_000]])
    assert [(p.name, p.read_bytes()) for p in tmp_path.iterdir()] == [("a.xlsx", b"earlier")]
