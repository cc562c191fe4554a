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
_canonical = json.JSONEncoder(sort_keys=True).encode


@dataclass(frozen=True, slots=True)
class Case:
    """Without an `id`, a case gets one from its content, so adding it twice changes nothing."""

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
        if not isinstance(value, dict | Mapping) or "text" not in value:
            raise InputError("A case is a string, a Case, or a mapping with a 'text' key.")
        fields = {
            storable(key): storable(cell) for key, cell in value.items() if not is_missing(cell)
        }
        text, answer, case_id = (fields.pop(key, "") for key in ("text", "answer", "id"))
        if len(text) > MAX_TEXT_CHARACTERS or len(case_id) > MAX_ID_CHARACTERS:
            raise InputError(
                f"The case '{text[:20]}…' is past the limit of {MAX_TEXT_CHARACTERS:,} characters "
                f"for a text or {MAX_ID_CHARACTERS} for an id. Shorten or split it."
            )
        if not case_id:
            content = _canonical([text, answer, fields]).encode("ascii")
            case_id = "c" + hashlib.blake2b(content, digest_size=8).hexdigest()
        return cls(text, answer, case_id, fields)


def storable(cell: object) -> str:
    """Databases refuse NUL and halves of surrogate pairs, which cut-off exports contain."""
    text = as_text(cell).strip().replace("\0", "")
    return text if text.isprintable() else text.encode("utf-8", "replace").decode("utf-8")
