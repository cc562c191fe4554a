"""What to call a group of tickets: its typical members, a title, and its key words."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from gongdan.hotspots.closeness import name_and_refrain, typicality
from gongdan.hotspots.lexicon import SITE, STREET, TOWN, word_lists
from gongdan.hotspots.reading import LONGEST_TEXT, read
from gongdan.hotspots.sender_masking import Anonymiser
from gongdan.hotspots.ticket_set import TicketSet
from gongdan.hotspots.titles import clauses_of, cut, title_of
from gongdan.hotspots.vectors import TicketTerms
from gongdan.text.folding import tidy

_SAMPLES, _LONGEST_QUOTE, _MOST_WORDS = 12, 120, 5
_LONG_LEAD = 60  # past this, a text is no title, and other tickets may put the issue better
_LEADS_TRIED, _GROUPS_TRIED = 8, 300
_CONTENT_TAGS = ("n", "v", "a", "j", "l", "i", "b", "s", "x")


class Descriptions:
    """The wording of each group of a grouping. Everything that it returns is anonymised."""

    def __init__(self, tickets: TicketSet, labels: np.ndarray) -> None:
        """`labels` number the rows' groups from 0, with -1 for a row in none."""
        self._tickets = tickets
        self._hide = Anonymiser(tickets.people.names if tickets.people else ())
        self._worded = np.flatnonzero((labels >= 0) & (tickets.text_of >= 0))
        pairs = labels[self._worded] * len(tickets) + tickets.text_of[self._worded]
        self._rows = self._worded[np.unique(pairs, return_index=True)[1]]  # one for each wording
        self._bounds = np.searchsorted(labels[self._rows], np.arange(labels.max(initial=-1) + 2))
        self.titles = [""] * (len(self._bounds) - 1)
        if not len(self._rows):
            return
        terms, texts = tickets.terms, tickets.text_of[self._rows]
        present, own = np.unique(labels[self._rows], return_inverse=True)
        self._rarity, self._groups = terms.weighed_groups(own, texts)
        scores = self._scores(terms.vectors(self._rarity)[texts], own)
        self._shares = np.zeros((len(present), 2))
        name_and_refrain(self._groups, self._shares)
        # Where a group has no one subject, a ticket that names none speaks better for it.
        scores[(terms.kinds[texts] >= STREET) & (self._shares[own, 0] < 0.4)] *= 0.7
        # Of two that say the same, the shorter has fewer details that hold for it alone.
        scores /= np.array([len(tickets.distinct[text][0]) + 8 for text in texts.tolist()]) ** 0.2
        self._rows = self._rows[np.lexsort((-scores, own))]
        for group, title in zip(present.tolist(), self._titles(present), strict=True):
            self.titles[group] = title

    def typical(self, group: int) -> list[int]:
        """Rows with different wordings, the most typical first."""
        start = self._bounds[group]
        return self._rows[start : min(start + _SAMPLES, self._bounds[group + 1])].tolist()

    def varied(self, group: int, most: int) -> list[int]:
        """The most typical row and a few from further down, which repeat it less."""
        rows = self.typical(group)
        return rows[:: max(1, len(rows) // most)][:most]

    def quote(self, row: int) -> str:
        """The beginning of a row's text."""
        return cut("｜".join(self._columns(row)), _LONGEST_QUOTE)

    def words(self, group: int) -> tuple[list[str], list[str]]:
        """The words for a group's subject, and those for its problem."""
        from gongdan.text.words import tagged

        texts = ["。".join(self._columns(row)) for row in self.typical(group)]
        if not texts:
            return [], []
        enough = min(len(texts), max(2, len(texts) / 4))
        subjects = _names(texts, max(enough, len(texts) / 3))
        counts, nouns = Counter[str](), set[str]()
        for text in texts:
            for name in subjects:
                text = text.replace(name, " ")
            found = {w: tag for w, tag in tagged(tidy(text)) if tag.startswith(_CONTENT_TAGS)}
            nouns.update(word for word, tag in found.items() if tag.startswith(("n", "j")))
            counts.update(list(found))
        empty = _empty_words()
        usual = [
            word
            for word, count in counts.items()
            if count >= enough and len(word) > 1 and word.isalnum() and word not in empty
        ]
        usual = [word for word in usual if not any(word in name.lower() for name in subjects)]
        weights = dict(zip(usual, self._rarities(usual), strict=True))
        problems = sorted(usual, key=lambda word: -counts[word] * weights[word])
        problems = [word for word in problems if weights[word] and word[0] not in "省市区县"]
        # Where no name is recognised, as for a product or a policy, the strongest noun stands in.
        subjects = subjects or [word for word in problems[:3] if word in nouns][:1]
        problems = [word for word in problems if word not in subjects]
        return subjects, problems[:_MOST_WORDS]

    @cached_property
    def _senders(self) -> dict[int, set[str]]:
        """For each text, those of its senders whom it names."""
        people, found = self._tickets.people, dict[int, set[str]]()
        if people:
            rows = self._worded[people.codes[self._worded] >= 0]
            texts, codes = self._tickets.text_of[rows].tolist(), people.codes[rows].tolist()
            for text, code in zip(texts, codes, strict=True):
                if people.names[code] in "".join(self._tickets.distinct[text]):
                    found.setdefault(text, set()).add(people.names[code])
        return found

    def _columns(self, row: int, most: int | None = None) -> list[str]:
        text = int(self._tickets.text_of[row])
        columns = [c for c in self._tickets.distinct[text] if any(map(str.isalnum, c))][:most]
        own = self._senders.get(text, ())
        # Hiding comes before the cut, which could leave too little of a number to recognise.
        return [self._hide(c[: LONGEST_TEXT + 100], own)[:LONGEST_TEXT] for c in columns]

    def _scores(self, vectors: csr_array, labels: np.ndarray) -> np.ndarray:
        scores = np.zeros(len(labels))
        starts, terms = vectors.indptr.astype(np.int64), vectors.indices.astype(np.int32)
        typicality(self._groups, labels, starts, terms, vectors.data, scores)
        return scores

    def _read(self, texts: Sequence[str]) -> csr_array:
        return TicketTerms.of(list(zip(texts)), self._tickets.terms.vocabulary).columns[0]

    def _rarities(self, words: list[str]) -> list[float]:
        terms = self._read(words)
        return ((terms @ self._rarity[:-1]) / np.maximum(np.diff(terms.indptr), 1)).tolist()

    def _titles(self, groups: np.ndarray) -> list[str]:
        """A typical ticket of each group, cut down to the clauses that the others share."""
        leads = [self._leads(group) for group in groups.tolist()]
        clauses = [[clauses_of(lead) for lead in own] for own in leads]
        sizes = [sum(map(len, own)) for own in clauses]
        listed = self._read([clause for own in clauses for lead in own for clause in lead])
        scores = iter(self._scores(listed, np.repeat(np.arange(len(groups)), sizes)).tolist())
        titles = [
            title_of([[(clause, next(scores)) for clause in lead] for lead in own])
            for own in clauses
        ]
        # One ticket's words may leave out the subject, or claim one that the rest do not have.
        reading, several = read([own[0] for own in leads]), self._groups.sizes > 2
        for at in np.flatnonzero(reading.kinds >= STREET).tolist():
            name, (named, refrain) = leads[at][0][slice(*reading.spans[at])], self._shares[at]
            if named < 0.4 and several[at]:
                rest = titles[at].partition(name)[2].removeprefix("小区")
                titles[at] = f"多处：{rest}" if len(rest) > 3 else titles[at]
            elif named > 0.6 and reading.kinds[at] == self._groups.kinds[at]:
                if refrain < 0.5 and several[at]:
                    titles[at] = f"{name}：多项问题"
                elif name[-3:] not in titles[at]:
                    titles[at] = f"{name}：{titles[at]}"
        return titles

    def _leads(self, group: int) -> list[str]:
        """The first column of the tickets that a title may come from."""
        first, *others = self.typical(group)
        lead = self._columns(first, 1)[0]
        tried = (
            others[: _LEADS_TRIED - 1] if len(lead) > _LONG_LEAD and group < _GROUPS_TRIED else []
        )
        return [lead, *(self._columns(row, 1)[0] for row in tried)]


def _names(texts: list[str], enough: float) -> list[str]:
    """The names of places, firms or equipment that enough of the texts mention."""
    reading = read(texts)
    kinds = {
        text[start:end]: kind
        for text, (start, end), kind in zip(texts, reading.spans, reading.kinds, strict=True)
        if kind
    }
    mentions = {name: sum(name in text for text in texts) for name in kinds}
    # A longer form of a name is worth a few mentions less.
    ranked = sorted(kinds, key=lambda n: (kinds[n] == TOWN, -mentions[n] * (SITE + len(n))))
    names: list[str] = []
    for name in ranked:
        if mentions[name] >= enough and not any(name in n or n in name for n in names):
            names.append(name)
    return names[:2]


def _empty_words() -> frozenset[str]:
    lists = word_lists()
    lines = [lists["filler"], lists["pleas"], lists["weak"], *lists["endings"].values()]
    return frozenset(" ".join(lines).split())
