"""What a column is for, and the names that desks give such columns."""

import os
import re
import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from gongdan.errors import InputError
from gongdan.messages import Message
from gongdan.tables.cells import plain

_SHIPPED = Path(__file__).with_name("column_names.toml")
_SUBJECTS = re.compile("^(工单|受理|故障|问题|投诉|来电|诉求|反映|咨询|查询|客户|用户|标准)(?=..)")
_LONGEST_NAME = 20
# The traditional characters of the usual names, as Big5 files have them.
_SIMPLIFIED = str.maketrans(
    "業內決況準創別辦務單發號諮圖處備復對錄徑戶報時機來標現電碼稱籤類組結維編聯見記設"
    "訴話詢詳說負責過門問間項題覆複簽係繫",
    "业内决况准创别办务单发号咨图处备复对录径户报时机来标现电码称签类组结维编联见记设"
    "诉话询详说负责过门问间项题复复签系系",
)
_KINDS = ("names", "endings", "fallbacks")


@dataclass(frozen=True)
class Role:
    """A use for a column. `key` is its section of column_names.toml, and `title` its wording."""

    key: str
    title: Message

    @property
    def names(self) -> tuple[str, ...]:
        """The whole names that fit, the plainest first."""
        return self._listed("names")

    def fits(self, column: str) -> bool:
        """Whether a column's name says that it has this use."""
        name, endings = _spelling(column), self._listed("endings")
        return name in self.names or (len(name) <= _LONGEST_NAME and name.endswith(endings))

    def may_fit(self, column: str) -> bool:
        """Whether the name is one that counts when no column fits."""
        return _spelling(column) in self._listed("fallbacks")

    def rank(self, column: str) -> int:
        """Where a whole name stands in the lists, to prefer 工单编号 to 编号."""
        listed = (*self.names, *self._listed("fallbacks"), name := _spelling(column))
        return listed.index(name)

    def _listed(self, kind: str) -> tuple[str, ...]:
        return _usual_names(os.environ.get("GONGDAN_COLUMN_NAMES")).get((self.key, kind), ())


TEXT = Role("text", Message("roles.text"))
LABEL = Role("label", Message("roles.label"))
ID = Role("id", Message("roles.id"))
TICKET_ID = Role("ticket_id", Message("roles.ticket_id"))
ANSWER = Role("answer", Message("roles.answer"))
TEXT1 = Role("text1", Message("roles.text1"))
TEXT2 = Role("text2", Message("roles.text2"))
SAME = Role("same", Message("roles.same"))
CATEGORY = Role("category", Message("roles.category"))
DATE = Role("date", Message("roles.date"))
PERSON = Role("person", Message("roles.person"))
DEPARTMENT = Role("department", Message("roles.department"))

_WORKED_ON = (TEXT, LABEL, ID, ANSWER, TEXT1, TEXT2, SAME)
ROLES = (*_WORKED_ON, TICKET_ID, CATEGORY, DATE, PERSON, DEPARTMENT)


def is_usual_name(cell: str) -> bool:
    """Whether a cell is, whole, a name that desks give a column."""
    name = _spelling(cell) if len(cell) <= 2 * _LONGEST_NAME else ""
    whole, endings = _every_name(os.environ.get("GONGDAN_COLUMN_NAMES"))
    return name in whole or _SUBJECTS.sub("", name) in endings


def ends_like_a_name(cell: str) -> bool:
    """Whether a cell is a usual name or ends like one, as a ticket may too: 有漏电现象."""
    return is_usual_name(cell) or is_worked_on(cell)


def is_worked_on(cell: str) -> bool:
    """Whether a name fits a text, label, id or answer, and not just a date or a department."""
    return len(cell) <= 2 * _LONGEST_NAME and any(role.fits(cell) for role in _WORKED_ON)


def first_characters() -> set[str]:
    """How the usual names begin."""
    whole, endings = _every_name(os.environ.get("GONGDAN_COLUMN_NAMES"))
    return {name[:1] for name in whole | endings}


def _spelling(name: str) -> str:
    return plain(name).translate(_SIMPLIFIED)


@cache
def _every_name(desks_own: str | None) -> tuple[set[str], set[str]]:
    listed = _usual_names(desks_own).items()
    whole = {name for (_, kind), names in listed if kind != "endings" for name in names}
    return whole, {name for (_, kind), names in listed if kind == "endings" for name in names}


@cache
def _usual_names(desks_own: str | None) -> dict[tuple[str, str], tuple[str, ...]]:
    listed: dict[tuple[str, str], tuple[str, ...]] = {}
    for path in [_SHIPPED, *([Path(desks_own)] if desks_own else [])]:
        try:
            for role, kinds in tomllib.loads(path.read_text(encoding="utf-8-sig")).items():
                for kind, names in kinds.items():
                    if kind not in _KINDS or not isinstance(names, list):
                        raise ValueError(f"{role}.{kind}")
                    listed[role, kind] = (*listed.get((role, kind), ()), *map(_spelling, names))
        except (OSError, ValueError, AttributeError) as error:
            raise InputError("roles.bad_file", path=path, cause=error) from error
    return listed
