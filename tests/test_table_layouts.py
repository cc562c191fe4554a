"""Reports as desks lay them out: no row is dropped, none is invented, and the notes say why."""

import datetime

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from test_tables import contents, delimited, workbook

from gongdan import GongdanError
from gongdan.tables import roles
from gongdan.tables.cells import as_time
from gongdan.tables.columns import choose
from gongdan.tables.reader import read_table
from gongdan.tables.writer import write_workbook

HEADER = ["工单编号", "受理内容", "分类"]
ROWS = [
    ["A1", "楼道的灯三天不亮", "照明"],
    ["A2", "井盖松动，车过有响声", "道路"],
    ["A3", "路灯白天一直亮着", "照明"],
    ["A4", "人行道地砖翘起", "道路"],
]
MORE = [[f"B{n}", text + "请尽快处理", label] for n, (_, text, label) in enumerate(ROWS)]


@pytest.fixture(params=["csv", "xlsx"])
def saved(request, tmp_path):
    """Saves rows; `merged` ranges hold their value in the first cell, as in a saved CSV."""

    def save(rows, merged=()):
        path = tmp_path / f"t.{request.param}"
        if request.param == "csv":
            path.write_text(delimited(rows), encoding="utf-8", newline="")
            return path
        book = openpyxl.load_workbook(workbook(path, 表=rows))
        for cells in merged:
            book.active.merge_cells(cells)
        book.save(path)
        return path

    return save


def said(table):
    return " ".join(map(str, table.notes))


FIXES = [["F1", "水泵异响", "更换轴承", "甲班"], ["F2", "阀门漏水", "更换密封圈", "乙班"]]


@pytest.mark.parametrize("title", [[], [["检修台账", "", "", ""]]])
@pytest.mark.parametrize(
    ("header", "merged", "names"),
    [
        (
            "编号,故障现象,处理情况,/,,处理措施,处理人",
            "A0:A1 B0:B1 C0:D0",
            "编号,故障现象,处理措施,处理人",
        ),
        ("甲,乙,丙,/,,丁,戊", "A0:A1 B0:B1 C0:D0", "甲,乙,丁,戊"),
        ("基本信息,,处理信息,/单号,情形,做法,班别", "A0:B0 C0:D0", "单号,情形,做法,班别"),
        ("基本,基本,处理,处理/编号,故障现象,处理措施,处理人", "", "编号,故障现象,处理措施,处理人"),
        ("编号,故障,,班组/,现象,措施,", "A0:A1 B0:C0 D0:D1", "编号,现象,措施,班组"),
        (
            "编号,记录,,/,故障现象,处理,/,,措施,班别",
            "A0:A2 B0:D0 B1:B2 C1:D1",
            "编号,故障现象,措施,班别",
        ),
        ("编号,诉求,答复,/,内容,内容,单位", "A0:A1 C0:D0", "编号,诉求内容,答复内容,单位"),
        ("编号,故障现象,处理措施,班组/id,text,answer,team", "", "编号,故障现象,处理措施,班组"),
    ],
)
def test_a_header_of_several_rows(saved, title, header, merged, names):
    rows = [row.split(",") for row in header.split("/")]
    shifted = "".join(str(int(c) + 1 + len(title)) if c.isdigit() else c for c in merged)
    path = saved([*title, *rows, *FIXES], shifted.split())
    assert contents(path) == [names.split(","), *FIXES]


@pytest.mark.parametrize(
    "rows",
    [
        [["单号", "详情", "业务"], *ROWS[:2], ["A9", "电表箱有漏电现象", "隐患类型"], *MORE],
        [["详情", "业务"], ["电表箱有漏电现象", "隐患类型"], ["路灯不亮", "照明"]],
        [["事由", "去向"], ["路灯不亮", "照明"], ["电费问题", "咨询类型"], ["井盖松动", "道路"]],
        [["编号", "内容", "分类", "备注"], ["", "", "照明", "急"], ["A2", "路灯不亮", "照明", ""]],
        [["内容", "分类"], ["问题", "咨询"], ["路灯不亮", "照明"]],
        [
            ["单号", "原话", "来源", "去向"],
            ["A1", "路灯不亮", "客户", "咨询问题"],
            ["A2", "井盖松动", "网站", "道路"],
        ],
        [["原话", "来源", "去向"], ["灯不亮", "客户", "咨询问题"], ["井盖松", "客户", "投诉问题"]],
        [["事由", "备注：选填", "2024"], ["路灯不亮", "无", "是"], ["井盖松动", "无", "否"]],
        [["用户反映的问题描述", "所属业务分类"], *(row[1:] for row in ROWS)],
    ],
)
def test_a_ticket_that_looks_like_a_header_stays_a_ticket(saved, rows):
    assert contents(saved(rows)) == rows


@pytest.mark.parametrize(
    "rows",
    [
        ROWS,
        [row[1:] for row in ROWS],
        [["7", "电表箱漏电现象", "隐患类型"], ["8", "井盖松动", "道路"]],
        [row[1:2] for row in ROWS[1:]],
        [["井盖松动，车过有响声", "道路"], ["路灯不亮", "照明"], ["地砖翘起", "设施"]],
        [["2024-03-05", "路灯不亮"], ["2024-03-06", "地砖翘起"]],
    ],
)
def test_a_file_without_a_header_keeps_its_first_row(saved, rows):
    table = read_table(saved(rows))
    assert [cells for _, cells in table.load()] == rows
    assert "no header" in said(table)


def test_tickets_above_the_header_are_not_taken_for_titles(saved):
    with pytest.raises(GongdanError, match="row 1 looks like data"):
        read_table(saved([*MORE[:2], HEADER, *ROWS]))


@pytest.mark.parametrize(
    "extra",
    [
        ["合计", "4条", ""],
        ["合 计：", "", "4"],
        ["总计：4件", "", ""],
        ["", "共 4 条记录", ""],
        ["本页小计", "2", "50%"],
        ["城东", "小计", "2"],
        ["照明 汇总", "", "2"],
        ["Total", "4", "-"],
        ["制表人：王某", "审核人：李某", "日期：2024年3月5日"],
        ["制表：王某   审核：李某", "", ""],
        ["制表人", "王某", ""],
        ["", "", "导出时间：2024-03-05 14:05:00"],
        ["注：本表不含已撤销的工单，数据截至月底。", "", ""],
        ["第1页/共3页", "", ""],
        ["合计", "本月共受理4件，已办结3件", ""],
        ["", "（以下空白）", ""],
    ],
)
def test_totals_and_signatures_are_skipped_and_named(saved, extra):
    table = read_table(saved([HEADER, *ROWS[:2], extra, *ROWS[2:], extra]))
    assert [cells for _, cells in table.load()] == ROWS
    assert "row 4" in said(table) and "row 7" in said(table)


@pytest.mark.parametrize(
    "ticket",
    [
        ["合计多收了我50元", "电费"],
        ["合计金额不对", ""],
        ["合计", "电费"],
        ["电费合计", "3"],
        ["总计300元", ""],
        ["制表人一栏填不了", ""],
        ["打印：卡纸", ""],
        ["审核人：不通过怎么办", ""],
        ["备注：用户要求回电", ""],
        ["审核时间", "咨询"],
        ["审核时间", ""],
    ],
)
def test_a_ticket_that_begins_like_a_total_stays(saved, ticket):
    rows = [HEADER[1:], *(row[1:] for row in ROWS), ticket]
    assert contents(saved(rows)) == rows
    rows = [HEADER, *ROWS, ["A9", *ticket]]
    assert contents(saved(rows)) == rows


def test_a_total_under_a_column_of_numbers_is_skipped(tmp_path):
    rows = [["件数", "受理内容"], [1, "路灯不亮"], [2, "井盖松动"]]
    assert contents(workbook(tmp_path / "a.xlsx", 表=[*rows, ["合计", 2]])) == rows


def test_each_page_may_repeat_the_title_and_a_tall_header(saved):
    top = [["检修台账", "", "", ""], ["编号", "故障现象", "处理", ""], ["", "", "措施", "班组"]]
    assert contents(saved([*top, FIXES[0], *top, FIXES[1]]))[1:] == FIXES


def test_a_second_table_below_the_first_is_refused(saved):
    with pytest.raises(GongdanError, match=r"row 7 .* another table"):
        contents(saved([HEADER, *ROWS, [], ["分类", "数量"], ["照明", "2"]]))


def test_details_above_the_header_and_remarks_below_it_are_no_names(saved):
    top = [
        ["部门", "客服部", "联系人"],
        ["日期", "今天", "姓名"],
        HEADER,
        ["必填", "必填，不超过500字", "（选填）"],
    ]
    assert contents(saved([*top, *ROWS])) == [HEADER, *ROWS]


def test_numbered_notes_do_not_continue_numbered_tickets(tmp_path):
    tickets = [["序号", "内容"], *([n, row[1]] for n, row in enumerate(ROWS, 1))]
    notes = [[1, "请按要求填写每一列"], [2, "不要修改表头，不要合并单元格"]]
    with pytest.raises(GongdanError, match="several sheets"):
        read_table(workbook(tmp_path / "a.xlsx", 甲=tickets, 乙=notes))


def test_a_space_after_each_comma(tmp_path):
    (tmp_path / "a.csv").write_text('编号, 内容\n1, "停电,快来"\n', encoding="utf-8")
    assert contents(tmp_path / "a.csv") == [["编号", "内容"], ["1", "停电,快来"]]


def test_a_header_repeated_in_another_order_is_refused(saved):
    with pytest.raises(GongdanError, match="another order"):
        contents(saved([HEADER, *ROWS, HEADER[::-1], *(row[::-1] for row in MORE)]))


ASIDES = {
    "填表说明": [["序号", "内容"], *([n, "请按要求填写每一列，不要合并单元格"] for n in range(9))],
    "Sheet2": [["本表由客服中心维护"], ["请勿修改列名"]],
    "统计": [["分类", "数量"], ["照明", 2], ["道路", 2], ["总计", 4]],
    "Sheet3": [["行标签", "计数项:工单", "占比"], ["照明", 2, 0.5], ["道路", 2, 0.5]],
    "分类说明": [["分类", "描述"], ["照明", "路灯和楼道灯的问题"], ["道路", "路面和井盖的问题"]],
    "代码": [["代码", "名称"], ["C1", "照明"], ["C2", "道路"]],
    "空表": [HEADER],
}


@pytest.mark.parametrize("header", [HEADER, ["单号", "情况说明", "去向"]])
@pytest.mark.parametrize("name", ASIDES)
def test_notes_and_summaries_are_told_from_the_tickets(tmp_path, header, name):
    sheets = {name: [header] if name == "空表" else ASIDES[name], "工单汇总": [header, *ROWS]}
    for order in (sheets, dict(reversed(sheets.items()))):
        table = read_table(workbook(tmp_path / "a.xlsx", **order))
        assert (table.sheet, table.sheets) == ("工单汇总", list(order))
        assert [cells for _, cells in table.load()] == ROWS
        assert name in said(table)


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        ("Sheet2", MORE),
        ("Sheet2", [*MORE, ["合计", "8条"]]),
        ("续表", [HEADER, *MORE]),
        ("一月（续）", [row[::-1] for row in (HEADER, *MORE)]),
    ],
)
def test_a_continuation_sheet_is_joined(tmp_path, name, rows):
    path = workbook(
        tmp_path / "a.xlsx", **{"一月": [HEADER, *ROWS], name: rows, "说明": [["勿改"]]}
    )
    assert contents(path) == [HEADER, *ROWS, *MORE]
    assert contents(path, sheet="一月") == [HEADER, *ROWS]


@pytest.mark.parametrize(
    "other",
    [
        [HEADER, *MORE],
        [["单号", "来电原话"], *(row[:2] for row in MORE + ROWS)],
        [["序号", "内容"], [1, "请按要求填写每一列"]],
        [[*row, "多一列"] for row in MORE],
        [row[1:2] for row in MORE],
        ROWS,
    ],
)
def test_another_sheet_that_may_hold_tickets_stops_the_reading(tmp_path, other):
    path = workbook(tmp_path / "a.xlsx", 一月=[HEADER, *ROWS], 二月=other)
    with pytest.raises(GongdanError, match="several sheets") as raised:
        read_table(path)
    assert raised.value.message.values["sheets"] == ["一月", "二月"]


def test_all_joins_the_sheets_with_the_same_columns(tmp_path):
    sheets = {"一月": [HEADER, *ROWS], "统计": ASIDES["统计"], "二月": [HEADER, *MORE]}
    assert contents(workbook(tmp_path / "a.xlsx", **sheets), sheet="all") == [HEADER, *ROWS, *MORE]


def test_all_joins_a_sheet_of_words_without_a_header(tmp_path):
    first, rest = ([row[1:] for row in rows] for rows in ([HEADER, *ROWS], MORE))
    assert contents(workbook(tmp_path / "a.xlsx", 甲=first, 乙=rest), sheet="全部") == first + rest


def test_a_named_column_picks_its_sheet(tmp_path):
    path = workbook(tmp_path / "a.xlsx", 甲=[HEADER, *ROWS], 乙=[["号", "原话", "类"], *MORE])
    assert read_table(path, wanted=["原话"]).sheet == "乙"


def test_a_folder_reads_every_table_and_names_the_rest(tmp_path):
    (tmp_path / "旧").mkdir()
    workbook(tmp_path / "1.et", 表=[HEADER, ROWS[0]])
    for name, rows in {
        "2.txt": [HEADER, ROWS[1]],
        "3.csv": [HEADER, ROWS[2], ["合计", "1"]],
        "说明.txt": [["请勿修改"]],
        "4.dat": [HEADER, ROWS[3]],
        "_5.csv": [HEADER, ROWS[3]],
        "~$1.et": [],
    }.items():
        (tmp_path / name).write_text(delimited(rows), encoding="gbk", newline="")
    table = read_table(tmp_path)
    assert [cells for _, cells in table.load()] == ROWS[:3]
    assert "4.dat, _5.csv, 旧/, 说明.txt" in said(table) and "合计" in said(table)


@pytest.mark.parametrize("separator", "\t,")
@pytest.mark.parametrize("columns", [slice(0, 3), slice(0, 2), slice(1, 3)])
def test_stray_quotes_never_swallow_rows(tmp_path, separator, columns):
    rows = [list(row) for row in (HEADER, *ROWS, *MORE)]
    rows[2][1], rows[4][1] = '"' + rows[2][1], rows[4][1] + '"'
    text = "".join(separator.join(row[columns]) + "\n" for row in rows)
    (tmp_path / "a.csv").write_text(text, encoding="utf-8")
    with pytest.raises(GongdanError, match=r"lines 3 to 5 .* quotation"):
        contents(tmp_path / "a.csv")


@given(
    texts=st.lists(st.text('停电"\n,\t a', min_size=1).filter(str.strip), min_size=1, max_size=5),
    plain_rows=st.sampled_from([0, 600]),
    padding=st.sampled_from(["\t", " "]),
)
def test_a_tab_after_a_closing_quote(tmp_path, texts, plain_rows, padding):
    rows = [[f"00{n}", text] for n, text in enumerate(["停电"] * plain_rows + texts)]
    lines = [f"{number},{text}" for number, text in [HEADER[:2], *rows[:plain_rows]]] + [
        ",".join('"{}"{}'.format(cell.replace('"', '""'), padding) for cell in row)
        for row in rows[plain_rows:]
    ]
    (tmp_path / "a.csv").write_text("\n".join(lines), encoding="utf-8", newline="")
    assert contents(tmp_path / "a.csv")[1:] == rows


@pytest.mark.parametrize(
    ("header", "role", "expected"),
    [
        ("序号,工单编号,受理内容", roles.TICKET_ID, ["工单编号"]),
        ("序号,流水号,受理内容", roles.TICKET_ID, ["流水号"]),
        ("答复时间,留言时间,内容", roles.DATE, ["留言时间"]),
        ("办结时间,分类,内容", roles.DATE, []),
        ("处理人,留言用户,内容", roles.PERSON, ["留言用户"]),
        ("承办单位,分类,内容", roles.DEPARTMENT, ["承办单位"]),
        ("留言主题,留言详情,答复意见", roles.TEXT, ["留言详情"]),
        ("问题,处理结果,回复内容", roles.TEXT, ["问题"]),
        ("问题,处理结果,回复内容", roles.ANSWER, ["回复内容"]),
        ("问题,处理措施,答复意见", roles.ANSWER, ["处理措施"]),
        ("问题,分类,处理结果", roles.ANSWER, []),
    ],
)
def test_usual_names(tmp_path, header, role, expected):
    (tmp_path / "a.csv").write_text(f"{header}\n1,2,已办结\n", encoding="utf-8")
    if role is roles.ANSWER and expected:
        (tmp_path / "a.csv").write_text(f"{header}\n1,换灯泡,请联系物业\n", encoding="utf-8")
    assert choose(read_table(tmp_path / "a.csv"), role, required=False).names == expected


def test_a_desk_adds_its_own_names(tmp_path, monkeypatch):
    (tmp_path / "a.csv").write_text("甲,乙\n1,2\n", encoding="utf-8")
    (tmp_path / "names.toml").write_text('[text]\nnames = ["乙"]', encoding="utf-8")
    (tmp_path / "bad.toml").write_text('[text]\nnames = "乙"', encoding="utf-8")
    monkeypatch.setenv("GONGDAN_COLUMN_NAMES", str(tmp_path / "names.toml"))
    assert choose(read_table(tmp_path / "a.csv"), roles.TEXT).names == ["乙"]
    monkeypatch.setenv("GONGDAN_COLUMN_NAMES", str(tmp_path / "bad.toml"))
    with pytest.raises(GongdanError, match=r"bad\.toml"):
        read_table(tmp_path / "a.csv")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("14时5分", (14, 5)),
        ("14时5分3秒", (14, 5, 3)),
        ("14:5", (14, 5)),
        ("14点", (14,)),
        ("下午2点半", (14, 30)),
        ("星期二 晚上8:05", (20, 5)),
        ("中午12:30", (12, 30)),
        ("凌晨12:10", (0, 10)),
        ("2:05 pm", (14, 5)),
        ("140503", (14, 5, 3)),
        ("14:05:03,250", (14, 5, 3)),
        ("14:05+08", (6, 5)),
        ("25:00", None),
    ],
)
def test_times_of_day(text, expected):
    assert as_time(f"2024年3月5日 {text}") == (
        expected and datetime.datetime(2024, 3, 5, *expected)
    )


@given(st.lists(st.text("aA'[/*表😀 ", max_size=40), min_size=1, max_size=4, unique=True))
def test_any_names_give_a_workbook_of_that_many_sheets(tmp_path, names):
    write_workbook(tmp_path / "a.xlsx", {name: (["n"], [[n]]) for n, name in enumerate(names)})
    sheets = openpyxl.load_workbook(tmp_path / "a.xlsx").worksheets
    assert [sheet["A2"].value for sheet in sheets] == list(range(len(names)))
