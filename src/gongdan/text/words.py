"""Cutting a text into words with their parts of speech."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import rjieba

from gongdan.text.dictionary import Dictionary
from gongdan.text.folding import tidy
from gongdan.text.negation import NEGATIONS

NOUN, ADJECTIVE, VERB, OTHER = range(4)

_CODE = re.compile(r"([a-z0-9]+(?:[-.][a-z0-9]+)*)")
_NEGATION = re.compile(f"[{NEGATIONS}勿否]")
# Particles, interjections, modal words, prepositions and conjunctions.
_STOP_TAGS = ("u", "e", "y", "p", "c")
_CLASS_OF_TAG = {"n": NOUN, "j": NOUN, "a": ADJECTIVE, "v": VERB}


class Word(NamedTuple):
    """A folded word with its broad part of speech."""

    text: str
    word_class: int


def tagged_words(text: str, dictionary: Dictionary) -> list[Word]:
    """Folded words without stop words. Terms and codes stay whole, as nouns; negations stay."""
    return [
        Word(word, _CLASS_OF_TAG.get(tag[0], OTHER))
        for word, tag in _tagged_around_terms(dictionary.unify([text])[0], dictionary)
        if word[0].isalnum() and (not tag.startswith(_STOP_TAGS) or _NEGATION.search(word))
    ]


def is_code(word: str) -> bool:
    """Numbers and codes mean only themselves: E01 is not like E07."""
    return word.isascii() and not word.isalpha()


def _tagged_around_terms(text: str, dictionary: Dictionary) -> Iterator[tuple[str, str]]:
    text, start = tidy(text, dictionary.table), 0
    for term in dictionary.pattern.finditer(text):
        yield from tagged(text[start : term.start()])
        yield term[0], "n"
        start = term.end()
    yield from tagged(text[start:])


def tagged(text: str) -> Iterator[tuple[str, str]]:
    """Every word of a folded text with its jieba tag; a code is one word."""
    for position, piece in enumerate(_CODE.split(text.encode("utf-8", "replace").decode("utf-8"))):
        if position % 2:
            yield piece, "n" if re.search("[a-z]", piece) else "m"
        elif piece:
            yield from rjieba.tag(piece)
