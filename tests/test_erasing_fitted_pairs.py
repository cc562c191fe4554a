"""Erasing reaches the pairs that a fit has stored."""

import json

import pytest

from gongdan import CaseBase
from gongdan.store.erasing import erase_texts

SECRET = "王秀兰家的电表不走字"


@pytest.mark.parametrize("how", ["case", "text"])
def test_an_erased_text_leaves_the_stored_pairs(tmp_path, how):
    pairs = [(f"{n}号楼停电", f"{n}号楼{'没电' if n % 2 else '漏水'}", n % 2) for n in range(30)]
    with CaseBase.open(tmp_path / "faq.db") as base:
        base.add([{"id": "a", "text": SECRET if how == "case" else "电表不走"}, {"text": "停电"}])
        base.fit(pairs=[*pairs, ("电表不转", SECRET, 1)])
        assert (base.erase("a") if how == "case" else erase_texts(base.database, [SECRET])) == 1
        with base.database.reading() as reader:
            stored = json.loads(reader.folder("answer")["recipe.json"])["pairs"]
        assert stored == [[*pair] for pair in pairs]
        assert base.fit()["cases"] == len(base)
    assert not any(SECRET.encode() in file.read_bytes() for file in tmp_path.iterdir())
