"""A desk's own terms and synonyms."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from gongdan.errors import InputError
from gongdan.text.folding import tidy, tidy_all

# A term that starts or ends in a letter or digit must not match inside a longer code.
_OUTSIDE_CODE = "(?:(?<![a-z0-9])|(?![a-z0-9]))"


class Dictionary:
    """Groups of words that mean the same; the first stands for the rest. One word is a term."""

    def __init__(
        self, groups: Iterable[Sequence[str] | str] = (), table: np.ndarray | None = None
    ) -> None:
        self.table = table  # a saved model's folding table, in place of today's
        listed = ([group] if isinstance(group, str) else group for group in groups)
        self.groups = list(filter(None, (list(filter(tidy, group)) for group in listed)))
        self._group_of: dict[str, list[str]] = {}
        for group in sorted(self.groups, key=len, reverse=True):
            folded = [tidy(word, table) for word in group]
            for word, spelling in zip(folded, group, strict=True):
                earlier = self._group_of.setdefault(word, folded)
                if len(folded) > 1 and earlier[0] != folded[0]:
                    raise InputError(
                        "text.two_meanings", word=spelling, first=earlier[0], second=folded[0]
                    )
        longest_first = sorted(self._group_of, key=len, reverse=True)
        any_word = "|".join(map(re.escape, longest_first)) or "(?!)"
        self.pattern = re.compile(f"{_OUTSIDE_CODE}(?:{any_word}){_OUTSIDE_CODE}")

    def unify(self, texts: Sequence[str]) -> list[str]:
        """The texts with each synonym replaced by the first word of its group."""
        if not self.groups:
            return list(texts)
        return [
            self.pattern.sub(lambda m: self._group_of[m[0]][0], text)
            for text in tidy_all(texts, self.table)
        ]

    def widen(self, text: str) -> str:
        """The text followed by every synonym of its terms."""
        found = self.pattern.findall(tidy(text, self.table)) if self.groups else []
        return "。".join([text, *(word for term in found for word in self._group_of[term])])
