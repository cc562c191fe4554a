"""A case, as users see it."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from gongdan.errors import InputError
from gongdan.tables.cells import as_text
from gongdan.text.inputs import is_missing

MAX_TEXT_CHARACTERS = 100_000
MAX_ID_CHARACTERS = 500
_OWN_KEYS = frozenset(["text", "answer", "id"])
_canonical = json.JSONEncoder(sort_keys=True).encode


class ContentId(str):
    """An id that was made from a case's content, as opposed to one that somebody gave."""

    __slots__ = ()


@dataclass(frozen=True, slots=True)
class Case:
    """A past fault or question, with what fixed or answered it.

    Args:
        text: The fault or question, which is what searches look at.
        answer: Its fix or answer.
        id: Without one, a case gets an id from its content, so adding it twice changes nothing.
        fields: Any other columns, which searches can filter on.

    >>> Case("发动机冒黑烟", "更换空气滤芯", fields={"机型": "A1"}).answer
    '更换空气滤芯'
    """

    text: str
    answer: str = ""
    id: str = ""
    fields: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, value: "Case | Mapping[str, Any] | str") -> Self:
        """A checked case. In a mapping, every key but id, text and answer is a field."""
        if isinstance(value, str):
            value = {"text": value}
        elif isinstance(value, Case):
            value = {**value.fields, "id": value.id, "text": value.text, "answer": value.answer}
        if not isinstance(value, (dict, Mapping)) or "text" not in value:
            raise InputError("store.not_a_case")
        fields = {
            key if key in _OWN_KEYS else storable(key): storable(cell)
            for key, cell in value.items()
            if (cell.strip() if type(cell) is str else not is_missing(cell))
        }
        text, answer, case_id = (
            fields.pop("text", ""),
            fields.pop("answer", ""),
            fields.pop("id", ""),
        )
        if len(text) > MAX_TEXT_CHARACTERS or len(case_id) > MAX_ID_CHARACTERS:
            raise InputError(
                "store.case_too_long",
                start=text[:20],
                text=MAX_TEXT_CHARACTERS,
                id=MAX_ID_CHARACTERS,
            )
        if isinstance(value.get("id"), ContentId) or not case_id:
            made = ContentId("c" + _digest(text, answer, fields))
            case_id = made if case_id in ("", made) else str(case_id)  # unless it was edited
        return cls(text, answer, case_id, fields)

    @property
    def version(self) -> str:
        """Changes whenever the content does. `CaseBase.update` takes it as `expected`."""
        return _digest(self.text, self.answer, self.fields)


def _digest(text: str, answer: str, fields: dict[str, str]) -> str:
    # The JSON of [text, answer, fields]. Encoding a whole list takes several times as long.
    listed = _canonical(fields) if fields else "{}"
    content = f"[{_canonical(text)}, {_canonical(answer)}, {listed}]"
    return hashlib.blake2b(content.encode("ascii"), digest_size=8).hexdigest()


def storable(cell: object) -> str:
    """A cell as text, without NUL and halves of surrogate pairs, which databases refuse."""
    text = as_text(cell).strip().replace("\0", "")
    return text if text.isprintable() else text.encode("utf-8", "replace").decode("utf-8")
