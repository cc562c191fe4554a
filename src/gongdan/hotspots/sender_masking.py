"""Hiding who wrote a ticket, in the titles and quotations that are passed around."""

import re
from collections.abc import Collection

from gongdan.report.masking import masked

_TITLED = re.compile(r"(?![位个名的])[一-鿿](?=先生|女士|小姐|大爷|大妈|阿姨)")
_INTRODUCED = re.compile(
    r"((?:我叫|名叫|本人叫|姓名[是为:： ]{0,2}"
    r"|(?:联系|投诉|反映|来电|诉求|举报|申请)人[:： ]{1,2}))[一-鿿]{2,3}"
)
_DOOR = re.compile(r"(?<!\d)\d{3,4}(?=室|号?房|户)|(?:(?<=单元)|(?<=[栋幢楼]))\d{3,4}(?!\d)")


class Anonymiser:
    """Stars out numbers, names that a text introduces, door numbers and the table's senders."""

    def __init__(self, senders: Collection[str]) -> None:
        # Two characters or a short number may as well be an ordinary word or amount.
        self._senders = {name for name in senders if len(name) >= (5 if name.isdigit() else 3)}
        self._lengths = sorted({len(name) for name in self._senders}, reverse=True)

    def __call__(self, text: str, own: Collection[str] = ()) -> str:
        """`own` are the senders of this text, which are hidden even if short."""
        for length in self._lengths:
            parts = {text[at : at + length] for at in range(len(text) - length + 1)}
            for name in sorted(parts & self._senders):
                text = text.replace(name, "***")
        for name in own:
            if len(name) > 1 and not name.isdigit():
                text = text.replace(name, "**")
        text = _INTRODUCED.sub(r"\1**", _TITLED.sub("*", masked(text)))
        return _DOOR.sub("***", text)
