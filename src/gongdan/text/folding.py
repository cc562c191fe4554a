"""One form for characters that mean the same: width, letter case, traditional and simplified.

Folding maps one character to one, so a position in the folded text is a position in the original.
"""

import unicodedata
from collections.abc import Sequence
from functools import cache
from itertools import pairwise

import numpy as np
import opencc

from gongdan.bundle import Bundle

# A character's kind sits above its folded code point in the table.
KIND_SHIFT = 24
CODE_MASK = (1 << KIND_SHIFT) - 1
WORD, LATIN, DIGIT, MARK, SPACE, INVISIBLE = range(6)

_HAN_BLOCKS = [(0x3400, 0xA000), (0xF900, 0xFB00), (0x20000, 0x2A6E0)]
_INVISIBLES = "\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\ufe0f\ufeff"
# Taiwan writes 著 for 着, which OpenCC's t2s leaves alone; dashes vary inside codes.
_ALSO_SAME = {"著": "着", **dict.fromkeys("‐‑‒–—−", "-")}

# Text copied from a PDF has radicals for the characters that they look like, and NFKC leaves
# those of the CJK Radicals Supplement alone. Each radical is followed by its character.
_RADICALS = (
    "⺁厂⺇几⺊卜⺌小⺍小⺎兀⺏尣⺐尢⺒巳⺓幺⺕彐⺘扌⺙攵⺛旡⺜日⺝月⺞歹⺠民⺡氵⺢氺⺣灬⺤爫⺦丬⺧牛"
    "⺨犭⺩王⺪疋⺫目⺬示⺭礻⺮竹⺯糹⺰纟⺶羊⺷羊⺺肀⺻聿⺼肉⺽臼⺾艹⻁虎⻂衤⻃西⻄西⻅见⻆角⻇角⻈讠"
    "⻉贝⻊足⻋车⻌辶⻏阝⻐钅⻑长⻒长⻓长⻔门⻖阝⻗雨⻘青⻙韦⻚页⻛风⻜飞⻝食⻞食⻟食⻠饣⻡首⻢马⻣骨"
    "⻤鬼⻥鱼⻦鸟⻧卤⻨麦⻩黄⻪黾⻫齐⻬齐⻭齿⻮齿⻯龙⻰龙⻱龟⻲龟⻳龟⼾户戶户"
)


def _code_points(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), dtype=np.uint32)


def _text(codes: np.ndarray) -> str:
    return codes.tobytes().decode("utf-32-le", "surrogatepass")


@cache
def fold_table() -> np.ndarray:
    """For every code point, its folded form and its kind."""
    table = _format_2_table().copy()
    radicals, characters = _code_points(_RADICALS[::2]), _code_points(_RADICALS[1::2])
    table[radicals] = table[characters]
    for code in (*range(0xF900, 0xFB00), *range(0x2F800, 0x2FA1E)):  # compatibility ideographs
        table[code] = table[ord(unicodedata.normalize("NFKC", chr(code)))]
    return table


def save_fold_table(bundle: Bundle, table: np.ndarray) -> None:
    """Keep a model's table with it, so that no later change to folding changes its answers."""
    # Most characters fold to themselves, so the differences come in long runs.
    differences = table ^ np.arange(len(table), dtype=np.uint32)
    starts = np.flatnonzero(np.diff(differences, prepend=-1))
    lengths = np.diff(starts, append=len(table)).astype(np.int32)
    bundle.put_arrays("folding", differences=differences[starts], lengths=lengths)


def load_fold_table(bundle: Bundle) -> np.ndarray:
    """The table that a model was trained with."""
    if "folding.safetensors" not in bundle.files:
        return _format_2_table()
    runs = bundle.arrays("folding")
    differences = np.repeat(runs["differences"], runs["lengths"])
    return differences ^ np.arange(len(differences), dtype=np.uint32)


def lasting_fold_table() -> np.ndarray:
    """A table that no version changes, for what is stored without one."""
    return _format_2_table()


@cache
def _format_2_table() -> np.ndarray:
    """Models in formats 1 and 2 hold no table and read with this one, so it must not change."""
    folded = np.arange(0x110000, dtype=np.uint32)
    for code in (*range(0x3400), *range(0xFE10, 0xFFF0)):
        character = chr(code)
        # 10² is not 102.
        if not unicodedata.decomposition(character).startswith(("<super>", "<sub>")):
            plain = unicodedata.normalize("NFKC", character).lower()
            if len(plain) == 1:
                folded[code] = ord(plain)
    han = np.concatenate([np.arange(*block, dtype=np.uint32) for block in _HAN_BLOCKS])
    # A line a character, so that no phrase rule makes a form depend on its neighbours.
    lines = np.column_stack([han, np.full_like(han, ord("\n"))])
    folded[han] = _code_points(opencc.OpenCC("t2s").convert(_text(lines)))[::2]
    for variant, usual in _ALSO_SAME.items():
        folded[ord(variant)] = ord(usual)
    in_use = folded[:0x32000]
    in_use[:] = folded[folded[in_use]]

    characters = in_use.view("<U1")
    kinds = np.where(np.char.isalnum(characters), WORD, MARK).astype(np.uint32)
    kinds[(in_use >= ord("a")) & (in_use <= ord("z"))] = LATIN
    kinds[(in_use >= ord("0")) & (in_use <= ord("9"))] = DIGIT
    kinds[np.char.isspace(characters) | (in_use < ord(" "))] = SPACE
    kinds[_code_points(_INVISIBLES)] = INVISIBLE
    in_use |= kinds << KIND_SHIFT
    return folded


def tidy(text: str, table: np.ndarray | None = None) -> str:
    """The folded text with single spaces and no invisible characters."""
    entries = (fold_table() if table is None else table)[_code_points(text)]
    return " ".join(_text(entries[entries < INVISIBLE << KIND_SHIFT] & CODE_MASK).split())


def tidy_all(texts: Sequence[str], table: np.ndarray | None = None) -> list[str]:
    """`tidy` for each text."""
    return [" ".join(text.split()) for text in kinds_below(texts, INVISIBLE, table)]


def bare_forms(texts: Sequence[str], table: np.ndarray | None = None) -> list[str]:
    """Only the folded letters and digits: equal for texts that are repeats of each other."""
    return kinds_below(texts, MARK, table)


def kinds_below(texts: Sequence[str], kind: int, table: np.ndarray | None = None) -> list[str]:
    """The folded texts without characters of `kind` or a later one."""
    codes, offsets = packed(texts)
    entries = (fold_table() if table is None else table)[codes]
    kept = entries < kind << KIND_SHIFT
    joined = _text(entries[kept] & CODE_MASK)
    bounds = offsets - np.searchsorted(np.flatnonzero(~kept), offsets)
    return [joined[start:end] for start, end in pairwise(bounds.tolist())]


def packed(texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """All texts' code points end to end, and where each starts: what the kernels read."""
    offsets = np.zeros(len(texts) + 1, dtype=np.int64)
    np.fromiter(map(len, texts), np.int64, len(texts)).cumsum(out=offsets[1:])
    return _code_points("".join(texts)), offsets
