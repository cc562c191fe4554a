"""An import in many batches renews the stored index seldom, and loses nothing by it."""

from gongdan import CaseBase


def stored_index(base):
    with base.database.reading() as reader:
        return reader.settings["indexed_cases"]


def test_batches_are_found_at_once_and_indexed_as_the_base_doubles(tmp_path):
    texts, sizes = [f"第{n}号变压器漏油 T{n}x" for n in range(2100)], []
    with CaseBase.open(tmp_path / "batches.db") as base:
        for start in range(0, len(texts), 300):
            base.add(texts[start : start + 300])
            sizes.append(stored_index(base))
        found = base.search_many(texts[::100])
    assert sizes == [300, 600, 600, 1200, 1200, 1200, 1200]
    with CaseBase.open(tmp_path / "batches.db") as base, CaseBase.open(tmp_path / "one.db") as one:
        one.add(texts)
        assert stored_index(base) == len(texts)
        assert found == one.search_many(texts[::100]) == base.search_many(texts[::100])
