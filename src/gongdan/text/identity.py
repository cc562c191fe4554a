"""When two texts count as one, and the short keys that stand for them in models and databases."""

import hashlib
import zlib
from collections.abc import Iterable, Sequence

import numpy as np

from gongdan.errors import InputError
from gongdan.text.folding import bare_forms, tidy_all

# Raise this when `text_keys` changes: a database then keys its notes anew, from their texts.
KEYS_VERSION = 1


def text_keys(texts: Sequence[str]) -> list[str]:
    """Empty for a text with no words."""
    return [
        hashlib.blake2b(bare.encode("utf-8"), digest_size=12).hexdigest() if bare else ""
        for bare in bare_forms(texts)
    ]


def text_key(text: str) -> str:
    if key := text_keys([text])[0]:
        return key
    raise InputError("The text has no words.")


def fingerprints(texts: Sequence[str]) -> np.ndarray:
    """A number for each text, by which a model remembers what it trained on."""
    return _checksums(bare_forms(texts))


def pair_fingerprints(firsts: Sequence[str], seconds: Sequence[str]) -> np.ndarray:
    """A number for each pair, whichever of its texts comes first."""
    pairs = zip(tidy_all(firsts), tidy_all(seconds), strict=True)
    return _checksums("\n".join(sorted(pair)) for pair in pairs)


def _checksums(forms: Iterable[str]) -> np.ndarray:
    return np.array([zlib.crc32(form.encode("utf-8", "replace")) for form in forms], np.uint32)
