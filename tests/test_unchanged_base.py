"""The quick check that a base is still as it was last read."""

from gongdan.store.case import Case
from gongdan.store.database import Database


def test_another_writer_is_noticed(location):
    mine, theirs = Database(location), Database(location)
    states = []
    for case_id in "ab":
        with theirs.writing(create=True) as writer:
            writer.insert([Case("漏油", id=case_id)])
        with mine.reading() as reader:
            states.append(reader.state)
        assert [mine.is_at(state) for state in states] == [False] * (len(states) - 1) + [True]
    mine.close()
    theirs.close()
