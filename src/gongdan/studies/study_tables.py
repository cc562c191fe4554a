"""Tables into the studies."""

from dataclasses import dataclass, replace
from pathlib import Path

from gongdan.cases.case_tables import read_cases
from gongdan.cases.trial import Trial
from gongdan.classify.ticket_tables import Tickets, read_tickets
from gongdan.errors import InputError
from gongdan.match.pair_tables import PairColumns
from gongdan.studies.contests import Contest, PairContest, PairRows, TicketContest
from gongdan.tables import roles
from gongdan.tables.columns import choose, named
from gongdan.tables.reader import Table, read_table


@dataclass(frozen=True)
class ReadingChoices:
    """What the user said about reading a table and its test table."""

    text: list[str] | None = None
    label: list[str] | None = None
    text1: str | None = None
    text2: str | None = None
    category: str | None = None
    sheet: str | None = None
    encoding: str | None = None

    def table(self, path: Path) -> Table:
        """The table in a file."""
        wanted = [*(self.text or []), *(self.label or []), self.text1, self.text2]
        return read_table(path, sheet=self.sheet, encoding=self.encoding, wanted=wanted)

    def tickets(self, path: Path) -> Tickets:
        """A file's texts and labels."""
        return read_tickets(self.table(path), self.text, self.label)

    def pairs(self, path: Path) -> PairRows:
        """A file's labelled pairs."""
        table = self.table(path)
        columns = PairColumns.of(table, self.text1, self.text2)
        firsts, seconds, answers, taken = columns.labelled(self.label[0] if self.label else None)
        kinds = choose(table, roles.CATEGORY, self.category, besides=taken, required=False)
        return PairRows(firsts, seconds, answers, kinds.texts(table.load()) if kinds.names else [])

    def ticket_contest(
        self, table: Path, test: Path | None, folds: int | None, seed: int
    ) -> TicketContest:
        """The contest on a table of tickets; a test table is read by the same columns."""
        train = self.tickets(table)
        alike = replace(self, text=train.text_columns, label=train.label_columns)
        return TicketContest.of(train, alike.tickets(test) if test else None, folds, seed)

    def pair_contest(
        self, table: Path, test: Path | None, folds: int | None, seed: int
    ) -> PairContest:
        """The contest on a table of pairs."""
        return PairContest.of(self.pairs(table), self.pairs(test) if test else None, folds, seed)


def read_contest(
    table: Path, test: Path | None, columns: ReadingChoices, folds: int | None, seed: int
) -> Contest:
    """Of pairs if the table has two texts a row, else of tickets."""
    paired = not columns.text and any(map(roles.TEXT2.fits, columns.table(table).columns))
    if paired or columns.text1 or columns.text2:
        return columns.pair_contest(table, test, folds, seed)
    return columns.ticket_contest(table, test, folds, seed)


def read_search_set(cases: Path, queries: Path, columns: ReadingChoices) -> Trial:
    """Cases, and queries whose `relevant` column lists case ids."""
    stored, table = read_cases(columns.table(cases), None, None, None), columns.table(queries)
    position, records = {case.id: place for place, case in enumerate(stored)}, table.load()
    relevant = [ids.split() for ids in named(table, ["relevant"]).texts(records)]
    if unknown := {case_id for ids in relevant for case_id in ids} - position.keys():
        raise InputError("studies.unknown_id", queries=queries, id=min(unknown), cases=cases)
    verdicts = [{position[case_id]: True for case_id in ids} for ids in relevant]
    return Trial([case.text for case in stored], choose(table, roles.TEXT).texts(records), verdicts)
