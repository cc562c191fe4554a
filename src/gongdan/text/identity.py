"""When two texts count as one, and the short keys that stand for them in models and databases."""

import hashlib
import re
import zlib
from collections.abc import Iterable, Sequence

import numpy as np

from gongdan.errors import InputError
from gongdan.text.folding import bare_forms, lasting_fold_table, tidy_all

# Raise this when `text_keys` changes: a database then keys its notes anew, from their texts.
KEYS_VERSION = 2

# Marks that change what a text says: a sign, a comparison, a mark between digits, a unit's sign,
# and the ending of a name such as C++ or C#.
_TELLING_MARK = re.compile(
    r"(?=[^\w\n])(?:((?:(?<![a-z\d-])-|[+±])(?=\d)|[<>≤≥≠]=?(?= ?[-+]?\d)|(?<=\d)[-.,/:~ ](?=\d)"
    r"|(?<=\d)[%‰]|(?<=[a-z])(?:\+\+?|#))|.)|_"
)


def exact_forms(texts: Sequence[str]) -> list[str]:
    """Folded letters and digits with the marks that matter, so -5 is not 5, nor >80 <80."""
    return without_idle_marks("\n".join(tidy_all(texts))).split("\n") if len(texts) else []


def without_idle_marks(folded: str) -> str:
    """`exact_forms` of text that is folded already. Line breaks stay."""
    return _TELLING_MARK.sub(r"\1", folded)


def text_keys(texts: Sequence[str]) -> list[str]:
    """A short key for each of `exact_forms`; empty for a text with no words."""
    return [
        hashlib.blake2b(form.encode("utf-8"), digest_size=12).hexdigest() if form else ""
        for form in exact_forms(texts)
    ]


def text_key(text: str) -> str:
    """The key of a text that must have words."""
    if key := text_keys([text])[0]:
        return key
    raise InputError("text.no_words")


def fingerprints(texts: Sequence[str]) -> np.ndarray:
    """A number for each text, by which a model remembers what it trained on."""
    return _checksums(bare_forms(texts, lasting_fold_table()))


def pair_fingerprints(firsts: Sequence[str], seconds: Sequence[str]) -> np.ndarray:
    """A number for each pair, whichever of its texts comes first."""
    table = lasting_fold_table()
    pairs = zip(tidy_all(firsts, table), tidy_all(seconds, table), strict=True)
    return _checksums("\n".join(sorted(pair)) for pair in pairs)


def _checksums(forms: Iterable[str]) -> np.ndarray:
    return np.array([zlib.crc32(form.encode("utf-8", "replace")) for form in forms], np.uint32)
