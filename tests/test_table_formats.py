"""What systems export is read, cells come back as they were, and no small file is costly."""

import base64
import datetime
import struct
import time
import tracemalloc
import zipfile
from zoneinfo import ZoneInfo

import pyarrow.parquet
import pytest
import xlsxwriter
import xlwt
from hypothesis import given
from hypothesis import strategies as st
from test_tables import contents, delimited, workbook

from gongdan import GongdanError
from gongdan.tables import roles
from gongdan.tables.cells import as_time
from gongdan.tables.columns import choose
from gongdan.tables.reader import read_table
from gongdan.tables.writer import write_table

TABLE = [
    ["编号", "受理内容", "分类"],
    ["007", "油温<80度\n还报警", "设备"],
    ["008", "风扇不转", "设备"],
]
PAGE = """<html><head><style>td {color: red}</style></head><body><table>
<tr><td colspan=3>三月工单</td></tr><tr><th>编号<th>受理内容<th>分类
<tr><td>007</td><td><b>油温</b><80度<br>
  还报警&nbsp;</td><td rowspan="2">设备</td></tr>
<tr><td>008</td><td>风扇不转</td></tr><tr><td>合计</td><td colspan=2>2</td></tr>
</table></body></html>"""
EXCEL_XML = """<?xml version="1.0" encoding="GBK"?><?mso-application progid="Excel.Sheet"?>
<Workbook xmlns="urn:schemas-microsoft-com:office:spreadsheet"
 xmlns:ss="urn:schemas-microsoft-com:office:spreadsheet"><Worksheet ss:Name="工单"><Table>
<Row ss:Index="3"><Cell ss:Index="2"><Data>编号</Data></Cell><Cell><Data>受理内容</Data></Cell>
<Cell><Data>分类</Data></Cell></Row>
<Row><Cell ss:Index="2"><Data ss:Type="Number">007</Data></Cell>
<Cell><Data>油温&lt;80度&#10;还报警</Data></Cell>
<Cell ss:MergeDown="1"><Data>设备</Data></Cell></Row>
<Row><Cell/><Cell><Data>008</Data></Cell><Cell><Data>风扇不转</Data></Cell></Row>
</Table></Worksheet></Workbook>"""
ONE_FILE_PAGE = (
    'MIME-Version: 1.0\nContent-Type: multipart/related; boundary="x"\n\n--x\n'
    "Content-Type: text/html\nContent-Transfer-Encoding: base64\n\n"
    f"{base64.b64encode(PAGE.encode('gbk')).decode()}\n--x--\n"
)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gbk", "utf-16"])
@pytest.mark.parametrize("suffix", [".xls", ".et", ".xlsx"])
@pytest.mark.parametrize(
    "text", [PAGE, EXCEL_XML, delimited(TABLE, "\t")], ids=["html", "xml", "tabs"]
)
def test_text_under_a_workbooks_name(tmp_path, text, suffix, encoding):
    (tmp_path / f"a{suffix}").write_bytes(text.encode(encoding))
    assert contents(tmp_path / f"a{suffix}") == TABLE


def test_other_disguises(tmp_path):
    (tmp_path / "a.xls").write_bytes(ONE_FILE_PAGE.encode("ascii"))
    (tmp_path / "b.csv").write_bytes(delimited(TABLE).replace("008", '="008"').encode("gbk"))
    assert contents(tmp_path / "a.xls") == contents(tmp_path / "b.csv") == TABLE
    assert contents(workbook(tmp_path / "a.csv", 表=TABLE)) == TABLE


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("<html><body>请重新登录</body></html>", "no table"),
        (PAGE[: PAGE.index("风扇")], "rows may be missing"),
        (EXCEL_XML[:-30], "damaged"),
        ("登录已超时，请重新登录", "not really a workbook"),
    ],
    ids=["login", "cut html", "cut xml", "notice"],
)
def test_a_failed_export_is_refused(tmp_path, text, cause):
    (tmp_path / "a.xls").write_bytes(text.encode("utf-8"))
    with pytest.raises(GongdanError, match=cause):
        read_table(tmp_path / "a.xls")


def test_big5(tmp_path):
    rows = [["編號", "內容"], ["1", "樓道的燈三天不亮"], ["2", "水錶讀數不對，請派人來看"]]
    (tmp_path / "a.csv").write_bytes(delimited(rows).encode("cp950"))
    assert contents(tmp_path / "a.csv") == rows
    assert choose(read_table(tmp_path / "a.csv"), roles.ID).names == ["編號"]


def write_xlsx(path, cells, merged=(), **options):
    """`cells` maps a row and column to a value, or to a number and its format."""
    with xlsxwriter.Workbook(path, options) as book:
        sheet = book.add_worksheet()
        for corners in merged:
            sheet.merge.append(corners)  # merge_range would write every cell of it
        for (row, column), cell in sorted(cells.items()):
            value, code = cell if isinstance(cell, tuple) else (cell, None)
            sheet.write(row, column, value, code and book.add_format({"num_format": code}))


def write_xls(path, cells):
    book = xlwt.Workbook()
    sheet = book.add_sheet("表")
    for (row, column), cell in cells.items():
        value, code = cell if isinstance(cell, tuple) else (cell, "General")
        sheet.write(row, column, value, xlwt.easyxf(num_format_str=code))
    book.save(path)


def write_ods(path, cells):
    rows, last_row = "", -1
    for number in sorted({row for row, _ in cells}):
        if gap := number - last_row - 1:
            rows += f'<table:table-row table:number-rows-repeated="{gap}"><table:table-cell/>'
            rows += "</table:table-row>"
        rows, last_row, last = rows + "<table:table-row>", number, -1
        for column in sorted(column for row, column in cells if row == number):
            if gap := column - last - 1:
                rows += f'<table:table-cell table:number-columns-repeated="{gap}"/>'
            cell, last, kind = cells[number, column], column, '"string"'
            if isinstance(cell, tuple):
                cell, kind = str(cell[0]).zfill(len(cell[1])), f'"float" office:value="{cell[0]}"'
            rows += f"<table:table-cell office:value-type={kind}><text:p>{cell}</text:p>"
            rows += "</table:table-cell>"
        rows += "</table:table-row>"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<a><table:table table:name="表">{rows}</table:table></a>')


def write_xlsb(path, cells):
    """With a chart sheet before the data. Formats are all 000000."""

    def record(kind, body=b""):
        head = [kind] if kind < 128 else [kind & 127 | 128, kind >> 7]
        return bytes([*head, len(body)]) + body

    def wide(text):
        return struct.pack("<I", len(text)) + text.encode("utf-16-le")

    sheet = record(129) + record(148, bytes(16)) + record(145)
    for (row, column), cell in sorted(cells.items()):
        sheet += record(0, struct.pack("<I", row) + bytes(13))
        if isinstance(cell, tuple):
            sheet += record(5, struct.pack("<IId", column, 1, cell[0]))
        else:
            sheet += record(6, struct.pack("<II", column, 0) + wide(cell))
    parts = {"图": "chartsheets/sheet1.bin", "表": "worksheets/sheet1.bin"}
    listed = [record(156, bytes(8) + wide(f"r{n}") + wide(name)) for n, name in enumerate(parts)]
    links = [f'<Relationship Id="r{n}" Target="{part}"/>' for n, part in enumerate(parts.values())]
    styles = record(615, b"\1\0\0\0") + record(44, b"\xa4\0" + wide("000000"))
    styles += record(617, b"\2\0\0\0") + record(47, bytes(16)) + record(47, b"\0\0\xa4" + bytes(13))
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("xl/workbook.bin", b"".join([*listed, record(144), record(157)]))
        archive.writestr(
            "xl/_rels/workbook.bin.rels", f"<Relationships>{''.join(links)}</Relationships>"
        )
        archive.writestr("xl/styles.bin", styles)
        archive.writestr("xl/chartsheets/sheet1.bin", record(129) + record(130))
        archive.writestr("xl/worksheets/sheet1.bin", sheet + record(146) + record(130))


WRITERS = {
    "xlsx": write_xlsx,
    "xls": write_xls,
    "et": write_xls,
    "ods": write_ods,
    "xlsb": write_xlsb,
}
ACCOUNTS = {(0, 0): "户号", (0, 1): "内容", (1, 0): (123, "000000"), (1, 1): "风扇不转"}


@pytest.mark.parametrize("suffix", WRITERS)
def test_an_account_number_keeps_the_zeros_that_it_shows(tmp_path, suffix):
    WRITERS[suffix](tmp_path / f"a.{suffix}", ACCOUNTS)
    assert contents(tmp_path / f"a.{suffix}") == [["户号", "内容"], ["000123", "风扇不转"]]


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ((42, '"GD"0000'), "GD0042"),
        ((1234567, r"0000\-0000"), "0123-4567"),
        ((1234567, "000"), 1234567),
        ((5, "0.00"), 5),
        ((5, "00%"), 5),
        ((1.5, "0000"), 1.5),
        (202403051405001000, 202403051405001000),
        (1.23456789012345e22, 12345678901234500000000),
    ],
)
def test_numbers(tmp_path, cell, expected):
    write_xlsx(tmp_path / "a.xlsx", ACCOUNTS | {(1, 0): cell})
    assert contents(tmp_path / "a.xlsx")[1][0] == expected


def test_an_error_cell_comes_back_but_is_no_label(tmp_path):
    table = read_table(workbook(tmp_path / "a.xlsx", 表=[["内容", "分类"], ["风扇不转", "#N/A"]]))
    assert table.load() == [(2, ["风扇不转", "#N/A"])]
    assert choose(table, roles.LABEL).values(table.load()) == [("",)]


@pytest.mark.parametrize("corner", [(1_048_575, 25), (1_048_575, 16_383), (60_000, 255)])
def test_a_far_cell_in_an_xlsx_is_cheap(tmp_path, corner):
    cells = ACCOUNTS | {(2, 1): "水泵异响", (900_000, 1): "阀门漏水", corner: " "}
    write_xlsx(tmp_path / "a.xlsx", cells, merged=[[1, 0, 2, 0], [0, 3, 1_048_575, 16_000]])
    tracemalloc.start()
    records = read_table(tmp_path / "a.xlsx").load()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert records == [
        (2, ["000123", "风扇不转"]),
        (3, ["000123", "水泵异响"]),
        (900_001, ["", "阀门漏水"]),
    ]
    assert peak < 20e6


@pytest.mark.parametrize(
    ("suffix", "far"),
    [
        ("xls", [(65_535, 255)]),
        ("ods", [(1_048_575, 25)]),
        ("xlsb", [(1_048_575, 25)]),
        ("xlsx", [(n, n) for n in range(3, 3000)]),
    ],
)
def test_scattered_cells_are_refused(tmp_path, suffix, far):
    WRITERS[suffix](tmp_path / f"a.{suffix}", ACCOUNTS | dict.fromkeys(far, " "))
    with pytest.raises(GongdanError, match="far from the table"):
        read_table(tmp_path / f"a.{suffix}")


@given(
    suffix=st.sampled_from(["xlsx", "xls", "xlsb", "ods"]),
    changes=st.lists(st.tuples(st.floats(0, 0.999), st.integers(0, 255)), min_size=1, max_size=4),
)
def test_a_damaged_workbook_is_read_or_refused_with_a_message(tmp_path, suffix, changes):
    WRITERS[suffix](path := tmp_path / f"a.{suffix}", ACCOUNTS)
    content = bytearray(path.read_bytes())
    for share, byte in changes:
        content[int(share * len(content))] = byte
    path.write_bytes(content)
    try:
        assert contents(path)
    except GongdanError as error:
        assert str(path) in str(error)


@pytest.mark.parametrize("filler", [" ", "1", "'", "<a ", "<!--", "合计", '" '])
def test_long_cells_take_linear_time(tmp_path, filler):
    cell, started = filler * (60_000 // len(filler)) + "x", time.process_time()
    assert as_time("2024-1-5" + cell) is None
    write_table(tmp_path / "a.csv", ["甲", "乙"], [[cell, "+" + cell]] * 2)
    assert contents(tmp_path / "a.csv")[-1] == [cell, "+" + cell]
    (tmp_path / "a.xls").write_bytes(f"<table><tr><td>text<tr><td>a</table>{cell}".encode())
    assert contents(tmp_path / "a.xls") == [["text"], ["a"]]
    assert time.process_time() - started < 3


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "甲" + "," * 100_000 + "乙\n1,2\n"),
        ("a.csv", ",".join(f"列{n}" for n in range(1000)) + "\n" + "1,2\n" * 10_000),
        ("a.jsonl", "".join(f'{{"{n}": 1}}\n' for n in range(3000))),
        ("a.xls", "<table><tr><td colspan=99999999>甲<td>乙</table>"),
    ],
    ids=["wide", "padded", "keys", "span"],
)
def test_a_small_text_file_cannot_become_a_huge_table(tmp_path, name, text):
    (tmp_path / name).write_text(text, encoding="utf-8")
    with pytest.raises(GongdanError, match="past the limit"):
        contents(tmp_path / name)


@given(st.lists(st.text("=+-@' 4V\t停", min_size=1).filter(str.strip), min_size=1, max_size=6))
def test_csv_gives_back_what_was_written(tmp_path, texts):
    rows = [[f"A{n}", text] for n, text in enumerate(texts)]
    write_table(tmp_path / "a.csv", ["编号", "-内容"], rows)
    assert contents(tmp_path / "a.csv") == [["编号", "-内容"], *rows]


DAY, NIGHT = datetime.date(2024, 3, 5), datetime.datetime(2024, 3, 5, 3)
ZONED = NIGHT.replace(tzinfo=ZoneInfo("Asia/Shanghai"))


@pytest.mark.parametrize("rows_a_group", [1, 100])
@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([DAY, NIGHT, ""], [datetime.datetime(2024, 3, 5), NIGHT, None]),
        ([NIGHT, DAY], [NIGHT, datetime.datetime(2024, 3, 5)]),
        ([ZONED, None], [ZONED, None]),
        ([NIGHT, ZONED], ["2024-03-05 03:00:00", "2024-03-05 03:00:00+08:00"]),
        ([1, 1.5], [1.0, 1.5]),
        ([10**17 + 1, 1.5], ["100000000000000001", "1.5"]),
        ([10**17 + 1, 10**20], ["100000000000000001", "100000000000000000000"]),
        ([None, 7, "#N/A"], [None, "7", "#N/A"]),
    ],
)
def test_parquet_loses_nothing_of_a_column(tmp_path, monkeypatch, rows_a_group, cells, expected):
    monkeypatch.setattr("gongdan.tables.parquet._ROWS_A_GROUP", rows_a_group)
    write_table(tmp_path / "a.parquet", ["a"], [[cell] for cell in cells])
    assert repr(pyarrow.parquet.read_table(tmp_path / "a.parquet")["a"].to_pylist()) == repr(
        expected
    )


def test_xlsx_writes_as_text_what_excel_cannot_hold(tmp_path):
    row = [ZONED, datetime.date(1899, 1, 1), "半个\ud83d", "😀" * 16_383]
    write_table(tmp_path / "a.xlsx", ["id", "text", "answer", "d"], [row])
    assert contents(tmp_path / "a.xlsx")[1] == [
        "2024-03-05 03:00:00+08:00",
        "1899-01-01",
        "半个\\ud83d",
        row[3],
    ]
    with pytest.raises(GongdanError, match="32,767"):
        write_table(tmp_path / "a.xlsx", ["text"], [["😀" * 16_384]])
