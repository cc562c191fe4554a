"""The names that desks give their columns, by what a column is for."""

import re
from dataclasses import dataclass

from gongdan.tables.cells import plain

_SUBJECTS = re.compile("^(工单|受理|故障|问题|投诉|来电|诉求|反映|咨询|查询|客户|用户|标准)(?=..)")


@dataclass(frozen=True)
class Role:
    option: str
    names: tuple[str, ...]
    endings: tuple[str, ...] = ()

    def fits(self, column: str, alone: bool = False) -> bool:
        """`alone` is for the only cell of a line, where 有漏电现象 is a ticket and not a name."""
        name = plain(column)
        if alone:
            return name in self.names or _SUBJECTS.sub("", name) in self.endings
        return name in self.names or (len(name) <= 20 and name.endswith(self.endings))


TEXT = Role(
    "--text",
    ("text", "content", "question", "query", "sentence", "ticket", "description", "symptom"),
    ("内容", "文本", "描述", "正文", "诉求", "现象", "问题", "问句", "摘要", "_text", "_content"),
)
LABEL = Role(
    "--label",
    ("label", "category", "class", "intent", "类目", "意图"),
    ("分类", "类别", "类型", "标签", "_label", "_category"),
)
# Whole names only: 设备编号 or 序号 would make different cases overwrite each other.
ID = Role("--id", ("id", "case_id", "编号", "案例编号", "案例号", "工单编号", "工单号"))
ANSWER = Role(
    "--answer",
    ("answer", "solution", "fix", "reply", "resolution"),
    ("答案", "答复", "回答", "回复", "措施", "方案", "办法", "处理方法", "解决方法", "答复内容"),
)
TEXT1 = Role(
    "--text1", ("text1", "sentence1", "question1", "q1", "text_a", "问题1", "问句1", "文本1")
)
TEXT2 = Role(
    "--text2", ("text2", "sentence2", "question2", "q2", "text_b", "问题2", "问句2", "文本2")
)
SAME = Role("--label", ("label", "is_duplicate", "标签"), ("相同", "相似", "重复", "匹配"))
CATEGORY = Role("--category", ("category",), ("分类", "类别"))

ROLES = (TEXT, LABEL, ID, ANSWER, TEXT1, TEXT2, SAME)


def is_known(column: str, alone: bool) -> bool:
    return any(role.fits(column, alone) for role in ROLES)
