"""What to call a group of tickets: its typical members, a title, and its key words."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array

from gongdan.hotspots.closeness import name_and_refrain, typicality
from gongdan.hotspots.privacy import Anonymiser
from gongdan.hotspots.reading import LONGEST_TEXT, read
from gongdan.hotspots.ticket_set import TicketSet
from gongdan.hotspots.vectors import TicketTerms
from gongdan.hotspots.word_lists import SITE, STREET, TOWN, word_lists
from gongdan.text.folding import tidy

_LONGEST_TITLE, _SHORTEST_TITLE = 34, 4
_SAMPLES, _LONGEST_QUOTE, _MOST_WORDS = 12, 120, 5
_WORTH_ADDING = 0.25  # of the best clause's score
_CLAUSE = re.compile(r"[^，,。;；！!？?：:\n\r\t]+")
_PLEA = re.compile("请(?!问)|[恳烦]请|恳求|现?希望|现?要求|望|麻烦|谢谢|联系|电话|手机")
_OPENING = re.compile(
    r"^(?:[\s\d]{1,3}[、.)）](?!\d)|[\s、~～]|(?:客户|用户|市民|群众|网友|来电人|诉求人|\*{1,3}(?:先生|女士)?)"
    r"(?:来电|致电)?(?:反映|反馈|咨询|表示|投诉|称)|来电反映|投诉|举报|反映|关于|请问|[你您]好|故障现象"
    r"|询问|再次|亲+|\.+|所以|但是|而且|因为|或者|故障原因|简要分析|故障分析)+"
)
_CLOSING = re.compile(r"(?:的(?:问题|投诉|反映|情况)|[\s~～.…啊呀呢])+$")
_DOOR = re.compile(r"[\d*]{1,4}(?:号楼|[栋幢]|单元|室)(?:\*{3}(?![*室]))?")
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
        return _cut(" ".join("｜".join(self._columns(row)).split()), _LONGEST_QUOTE)

    def words(self, group: int) -> tuple[list[str], list[str]]:
        """The words for a group's subject, and those for its problem."""
        from gongdan.text.words import tagged

        texts = ["。".join(self._columns(row)) for row in self.typical(group)]
        enough = min(len(texts), max(2, len(texts) / 4))
        subjects = _names(texts, max(enough, len(texts) / 3))
        counts: Counter[str] = Counter()
        for text in texts:
            for name in subjects:
                text = text.replace(name, " ")
            found = (w for w, tag in tagged(tidy(text)) if tag.startswith(_CONTENT_TAGS))
            counts.update(dict.fromkeys(found, 1))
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
        # Where no name is recognised, as for a product or a policy, the strongest word stands in.
        if not subjects:
            subjects, problems = problems[:1], problems[1:] or problems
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
        """Each group's most typical ticket, cut down to the clauses that the others share."""
        leads = [self._columns(row, 1)[0] for row in self._rows[self._bounds[groups]].tolist()]
        clauses = [_clauses(lead) for lead in leads]
        sizes = [len(own) for own in clauses]
        listed = self._read([clause for own in clauses for clause in own])
        scores = self._scores(listed, np.repeat(np.arange(len(groups)), sizes)).tolist()
        bounds = pairwise(np.cumsum([0, *sizes]).tolist())
        titles = [_title(own, scores[a:b]) for own, (a, b) in zip(clauses, bounds, strict=True)]
        # The best clause may leave out the subject, or be about one of many problems there.
        shares = np.zeros((len(groups), 2))
        name_and_refrain(self._groups, shares)
        named = np.flatnonzero((shares[:, 0] > 0.6) & (self._groups.kinds >= STREET)).tolist()
        reading = read([leads[at] for at in named])
        for at, kind, (start, end) in zip(
            named, reading.kinds, reading.spans.tolist(), strict=True
        ):
            name = leads[at][start:end] if kind == self._groups.kinds[at] else ""
            if name and self._groups.sizes[at] > 2 and shares[at, 1] < 0.5:
                titles[at] = f"{name}：多项问题"
            elif name and name[-3:] not in titles[at]:
                titles[at] = f"{name}：{titles[at]}"
        return titles


def _clauses(text: str) -> list[str]:
    """A text's clauses, without greetings, door numbers and closing pleas."""
    found = [clause.strip()[:200] for clause in _CLAUSE.findall(text)]
    bare = (_CLOSING.sub("", _DOOR.sub("", _OPENING.sub("", clause))) for clause in found)
    kept = [clause for clause in bare if sum(map(str.isalnum, clause)) > 1]
    said = kept[:1] + [clause for clause in kept[1:] if not _PLEA.match(clause)]
    return (said if len("".join(said)) >= _SHORTEST_TITLE else kept) or found or [text]


def _title(clauses: list[str], scores: list[float]) -> str:
    order = sorted(range(len(clauses)), key=lambda at: -scores[at])
    chosen, text = order[:1], clauses[order[0]]
    for at in order[1:4]:
        adds = scores[at] > _WORTH_ADDING * scores[order[0]] or len(text) < 2 * _SHORTEST_TITLE
        fresh = 2 * len(set(clauses[at]) - set(text)) > len(set(clauses[at]))
        if adds and fresh and len(text) + len(clauses[at]) < _LONGEST_TITLE:
            chosen.append(at)
            text += clauses[at]
    return _cut(
        " ".join("，".join(clauses[at] for at in sorted(chosen)).split()), _LONGEST_TITLE + 6
    )


def _cut(text: str, longest: int) -> str:
    return text if len(text) <= longest else text[: longest - 1] + "…"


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
