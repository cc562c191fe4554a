"""Editing a desk's danger words and synonyms."""

from collections.abc import Hashable, Sequence
from threading import Lock
from typing import TYPE_CHECKING, TypeVar

from gongdan.classify.classifier import Classifier
from gongdan.desk.training.model_shelf import DANGER_WORDS
from gongdan.store.case import storable
from gongdan.store.model_schema import put_setting, setting

if TYPE_CHECKING:
    from gongdan.desk.desk import Desk

Entry = TypeVar("Entry", bound=Hashable)


class DeskWords:
    """Both lists act at once. Give an edit the list that it started from, as `was`, and what
    somebody else has added or removed meanwhile stays so.

    Example:
        words = desk.upkeep.words.danger_words()
        desk.upkeep.words.set_danger_words([*words, "漏电"], was=words)
    """

    def __init__(self, desk: "Desk") -> None:
        self._desk, self._editing = desk, Lock()

    def danger_words(self) -> list[str]:
        """The words that bring a ticket before a person, however sure the model is."""
        if self._desk.has_classifier:
            return self._desk.classifier.danger_words
        with self._desk.database.reading() as reader:
            stored = setting(reader.connection, DANGER_WORDS)
        return Classifier().danger_words if stored is None else stored

    def set_danger_words(self, words: Sequence[str], was: Sequence[str] | None = None) -> list[str]:
        """Replace them, for every model that the desk has or will train. Returns the new list."""
        with self._editing:
            merged = _merged(
                _clean(words), None if was is None else _clean(was), self.danger_words()
            )
            with self._desk.models.changing() as writer:
                put_setting(writer.connection, DANGER_WORDS, merged)
            return self.danger_words()

    def synonyms(self) -> list[list[str]]:
        """The case base's groups of words that mean the same. The first stands for the rest."""
        return self._desk.base.dictionary

    def set_synonyms(
        self, groups: Sequence[Sequence[str]], was: Sequence[Sequence[str]] | None = None
    ) -> list[list[str]]:
        """Replace them, and index the cases anew. Returns the new groups."""

        def cleaned(listed: Sequence[Sequence[str]]) -> list[tuple[str, ...]]:
            return [words for group in listed if (words := tuple(_clean(group)))]

        self._desk.models.require_folder()
        with self._editing:
            merged = _merged(
                cleaned(groups), None if was is None else cleaned(was), cleaned(self.synonyms())
            )
            self._desk.base.set_dictionary(merged)
            return self.synonyms()


def _clean(words: Sequence[str]) -> list[str]:
    return [*dict.fromkeys(filter(None, map(storable, words)))]


def _merged(new: Sequence[Entry], was: Sequence[Entry] | None, now: Sequence[Entry]) -> list[Entry]:
    started, present = set(now if was is None else was), set(now)
    kept = [entry for entry in new if entry in present or entry not in started]
    return [*dict.fromkeys([*kept, *(entry for entry in now if entry not in started)])]
