"""Telling a report's totals, signatures and footnotes from its tickets."""

import re
import unicodedata
from collections.abc import Sequence

from gongdan.tables.cells import plain

# Such a row begins with one of these, or holds 计 or 总, so most rows are cleared at a glance.
FIRST_CHARACTERS = frozenset(
    "合總共累第制製填导打统审复批单部负经主签盖日数注备说平占以（(tTsSgG`=-:"
)
HINT = re.compile(
    r"[合总總共累小]\s{0,4}[计計]|汇总|总数|计数|以下[空无]|^\s*+(?:[共第]\s?\d|平均|占比|注|备注|说明|:?---|===|```)"
    "|[制製填]表|数据来源|(?:填报|导出|打印|制单|统计|审核|复核)[人日时单]|(?i:total)"
)

_LONGEST_CELL = 60
_UNITS = "条條件个個项項单起笔次例行人宗"
_COUNT = rf"(?:共计?|[合总]计)?\d[\d,.]*+[{_UNITS}]?(?:记录|数据|工单|案例)?"
_PERIOD = (
    r"本[页月年季周日期]|全年|以上|工单|[\d一二三四五六七八九十年第季度]{1,8}(?:月份?|季度|年)"
)
_TOTAL = re.compile(
    rf"(?:(?:{_PERIOD})?(?:[合总總共累][计計]|汇总|总数|总合计)|.{{0,12}}小[计計]|(?:sub|grand)?total)"
    rf"(?:\(.{{1,8}}\))?:?(?:\(?{_COUNT}\)?)?。?"
)
_GROUP_TOTAL = re.compile(r"\S{1,20} (?:汇总|合计|计数|total)")  # as Excel's Subtotal writes it
_FIGURE = re.compile(
    rf"{_COUNT}|[-+¥]?\d[\d,.]*+(?:%|万?元|度|天|小时|分钟)?|[-—/\\]++|#[a-z/0]++[!?]?"
)
_PAGE = re.compile(rf"(?:(?:共计?|第)\d++(?:/\d++)?[{_UNITS}页](?:记录|数据|工单)?[,/。]?)++")
_SIGNED = re.compile(
    "[制製]表(?:人|日期|时间|单位)?|数据来源|(?:填表|填报|导出|打印|制单|统计|审核|复核)(?:人|日期|时间|单位)"
)
_SIGNER = re.compile(
    f"{_SIGNED.pattern}|审核|复核|审批人?|批准人?|(?:单位|部门)?负责人|经办人|主管|签字|盖章|日期|(?:联系)?电话"
)
_OUT_OF_PLACE = re.compile(f"{_TOTAL.pattern}|平均[值数]?|占比|(?:{_SIGNED.pattern})(?::.*)?")
_RULE = re.compile(
    r":?[-=]{3,}+:?|```|\(?以下(?:空白|无正文)\)?"
)  # as around a table that was copied from a chat or a wiki


def is_summary(row: Sequence[str], text_first: bool, coded_first: bool) -> bool:
    """Whether a row of stripped cells is about the table, and not a part of it.

    `text_first` says that the first column holds the tickets' own words, and `coded_first` that it
    holds numbers, codes or dates.
    """
    cells = [cell for cell in row if cell]
    if len(cells) == 1 < len(row) and row[0]:
        footnote = ("注",) if text_first else ("注", "备注", "说明", "填表说明")
        if row[0][:6].replace("：", ":").partition(":")[0] in footnote:
            return True
    if coded_first and len(row[0]) <= _LONGEST_CELL and _OUT_OF_PLACE.fullmatch(plain(row[0])):
        return True
    if any(len(cell) > _LONGEST_CELL for cell in cells):
        return False
    spaced = [unicodedata.normalize("NFKC", cell).lower() for cell in cells]
    cells = ["".join(cell.split()) for cell in spaced]
    if all(map(_RULE.fullmatch, cells)) or all(map(_PAGE.fullmatch, cells)):
        return True
    return _is_total(cells, spaced) or _is_signature(spaced)


def _is_total(cells: list[str], spaced: list[str]) -> bool:
    """A word for a total, with only figures after it and at most a group's name before it."""
    for place, cell in enumerate(cells[:3]):
        figures = [other for other in cells[place + 1 :] if other != cell]
        if _TOTAL.fullmatch(cell) or (figures and _GROUP_TOTAL.fullmatch(spaced[place])):
            group = all(len(c) <= 8 and not c[-1].isdigit() for c in cells[:place])
            named = not place or (group and (bool(figures) or cell[-1] in _UNITS))
            return named and all(map(_FIGURE.fullmatch, figures))
    return False


def _is_signature(cells: list[str]) -> bool:
    """Such as 制表人：张三 审核：李四, in one cell or several."""
    line = " ".join(cells)
    words = line.replace(":", " ").split()
    if not (any(map(_SIGNED.fullmatch, words)) and _SIGNER.fullmatch(words[0])):
        return False
    values = 0
    for word in words:
        if _SIGNER.fullmatch(word):
            values = 0
        elif not re.fullmatch(r"[\d年月日时分秒./_-]++", word):
            values += 1
            if values > 1 or len(word) > 12 or re.search("[,。?!了不没错]", word):
                return False
    return ":" in line or bool(re.match("[制製填]表", line))
