"""Handing out the rows of one labelling round, to several people at once."""

import threading
import time
from collections import defaultdict, deque
from typing import Any, NamedTuple

from gongdan.classify.labelling import Estimate, Labelling, Pick
from gongdan.desk.training.training_rows import Place

_PICKED_AT_ONCE = 10
_FEW_LEFT = 3  # then the next are picked, while these are being read
_SECONDS_LENT = 600
_MOST_UNDONE = 50


class RoundRows(NamedTuple):
    """The rows past the last of `places` are decisions, which are learned from but never lent."""

    places: list[Place]
    texts: list[str]
    labels: list[str | None]
    drawn: list[str]
    categories: dict[str, str]  # with their descriptions


class LabellingSession:
    """A round's rows in memory. Each window, its `holder`, is lent one row at a time."""

    def __init__(self, rows: RoundRows, precision: float) -> None:
        self.places, self.texts, self.labels, self.drawn, self.categories = rows
        self.rows = {place: row for row, place in enumerate(self.places)}
        self._labelling = Labelling(self.texts, self.categories, precision=precision)
        self._lock, self._picking = threading.RLock(), threading.Lock()
        self._queues = defaultdict[bool, deque[Pick]](deque)  # by whether all are random
        self._lent: dict[str, tuple[Pick, bool, float]] = {}
        self._answered = defaultdict[str, deque[Pick]](lambda: deque(maxlen=_MOST_UNDONE))
        self._estimated: tuple[list[Any], ...] = ()
        self.estimate: Estimate
        self.estimate_now()

    def lend(self, holder: str, only_random: bool) -> Pick | None:
        """The holder's row, which stays theirs until they answer it. None when all are done."""
        if not (pick := self._take(holder, only_random)):
            self._pick_more(only_random)
            return self._take(holder, only_random)
        if not self._picking.locked():
            threading.Thread(target=self._catch_up, args=[only_random], daemon=True).start()
        return pick

    def lent(self, holder: str, row: int) -> Pick | None:
        """The pick behind a row, if the holder still has it."""
        lent = self._lent.get(holder)
        return lent[0] if lent and lent[0].row == row else None

    def is_open(self, row: int) -> bool:
        """Whether nobody has labelled the row or passed it over."""
        return not (self.labels[row] or self.drawn[row])

    def answer(self, holder: str, pick: Pick, label: str | None) -> None:
        """Note a label that has been stored."""
        with self._lock:
            self.labels[pick.row], self.drawn[pick.row] = label, pick.drawn
            self._answered[holder].append(pick)
            if self.lent(holder, pick.row):
                del self._lent[holder]

    def last_answered(self, holder: str) -> Pick | None:
        """What `reopen` would take back."""
        answered = self._answered.get(holder)
        return answered[-1] if answered else None

    def reopen(self, holder: str) -> None:
        """Take the holder's last answer back, and lend them its row again."""
        with self._lock:
            pick = self._answered[holder].pop()
            self.labels[pick.row], self.drawn[pick.row] = None, ""
            self._give_back(holder)
            self._lent[holder] = pick, False, time.monotonic() + _SECONDS_LENT

    def estimate_now(self) -> Estimate:
        """Renew `estimate`, which otherwise follows the labels in the background."""
        with self._picking:
            if (given := ([*self.labels], [*self.drawn])) != self._estimated:
                self.estimate, self._estimated = self._labelling.estimate(*given), given
            return self.estimate

    def guesses(self) -> list[str]:
        """A category for every row."""
        with self._picking:
            return self._labelling.guesses([*self.labels])

    def _take(self, holder: str, only_random: bool) -> Pick | None:
        with self._lock:
            now, queue = time.monotonic(), self._queues[only_random]
            for other, (pick, _, until) in [*self._lent.items()]:
                if not self.is_open(pick.row) or (other != holder and until < now):
                    self._give_back(other)
            while holder not in self._lent and queue:
                if self.is_open((pick := queue.popleft()).row):
                    self._lent[holder] = pick, only_random, now
            if holder not in self._lent:
                return None
            pick, source, _ = self._lent[holder]
            self._lent[holder] = pick, source, now + _SECONDS_LENT
            return pick

    def _give_back(self, holder: str) -> None:
        if lent := self._lent.pop(holder, None):
            self._queues[lent[1]].appendleft(lent[0])

    def _pick_more(self, only_random: bool) -> None:
        with self._picking:
            with self._lock:
                if len(self._queues[only_random]) > _FEW_LEFT:
                    return
                labels, drawn = [*self.labels], [*self.drawn]
                out = [pick.row for queue in self._queues.values() for pick in queue]
                out += [pick.row for pick, *_ in self._lent.values()]
            share = 1 if only_random else None
            picks = self._labelling.pick(labels, drawn, _PICKED_AT_ONCE, out, random_share=share)
            with self._lock:
                taken = {
                    pick.row for pick, *_ in self._lent.values()
                }  # an undo may have come between
                self._queues[only_random].extend(one for one in picks if one.row not in taken)

    def _catch_up(self, only_random: bool) -> None:
        self._pick_more(only_random)
        self.estimate_now()
