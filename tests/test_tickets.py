"""A ticket's identity, the decisions on it, the queue, the feed and the random checks."""

import datetime
import pathlib
import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import tickets
from desks import quick_jobs  # noqa: F401
from fastapi.testclient import TestClient
from servers import eventually
from ticket_desks import (  # noqa: F401
    ALSO_UNSURE,
    DANGEROUS,
    SURE,
    UNSURE,
    no_checks,
    routed,
    served,
    standing,
    undo,
)

from gongdan import Classifier, Desk
from gongdan.classify.corrections import History
from gongdan.classify.retraining import train_classifier
from gongdan.desk.ticketing.spot_checks import SpotChecks
from gongdan.desk.ticketing.ticket_lists import TicketFilter
from gongdan.errors import ConflictError, NotFoundError
from gongdan.server.app import create_app
from gongdan.store.journal import CORRECTION, REVIEW, acting_as
from gongdan.text.identity import text_key

# ruff: noqa: F811


def serve(desk, classifier):
    classifier.save(desk.parts.classifier)
    desk.served_classifier.refresh()


def test_a_ticket_system_posts_tickets_and_collects_decisions(served):
    client = TestClient(create_app(served), base_url="http://localhost")
    assert client.get("/tickets?after=").json() == {"items": [], "cursor": 0, "more": False}
    sent = {"id": "供/17", "text": UNSURE, "fields": {"受理时间": "2025/3/4 8:30", "户数": 3}}
    first = client.post("/tickets", json=sent).json()
    assert (first["status"], first["time"]) == ("waiting", "2025-03-04T08:30:00")
    assert client.post("/tickets", json=sent).json() == first == client.get("/tickets/供/17").json()
    assert client.post("/tickets", json=sent | {"text": SURE}).status_code == 409
    assert client.post("/tickets", json={"id": 18, "text": SURE}).json()["label"] == "停电"
    feed = client.get("/tickets", params={"after": 0, "limit": 1}).json()
    assert ([t["fields"] for t in feed["items"]], feed["more"]) == ([sent["fields"]], True)
    cursor = client.get("/tickets", params={"after": feed["cursor"]}).json()["cursor"]

    decided = client.post(
        "/tickets/供/17/decision", json={"label": "报装", "second": "电费"}
    ).json()
    assert (decided["status"], decided["label"], decided["second"]) == ("decided", "报装", "电费")
    assert client.post("/tickets", json=sent).json()["status"] == "decided"
    (changed,) = client.get("/tickets", params={"after": cursor}).json()["items"]
    assert (changed["id"], changed["decided_by"]) == ("供/17", "person")
    for path, body, status in [
        ("/tickets/19/decision", {"label": "报装"}, 404),
        ("/tickets/%00/decision", {"label": "报装"}, 404),
        ("/tickets/18/decision", {"label": "没有"}, 422),
        ("/tickets", {"id": " ", "text": SURE}, 422),
        ("/tickets", {"id": "a\0", "text": SURE}, 422),
        ("/tickets", {"id": "3~1", "text": SURE}, 422),
        ("/tickets", {"id": "20", "text": "\0", "fields": {"\0": "\0", "时间": "0001-01-01"}}, 200),
        ("/ticket-list", {"words": "%\0_\\", "category": "\0", "batch": 2**61}, 200),
        ("/review/next", {"holder": "\0", "skipped": ["\0"], "again": "\0"}, 200),
    ]:
        assert client.post(path, json=body).status_code == status, (path, body)


def test_a_decision_wins_for_waiting_routed_and_later_tickets(served, no_checks):
    log = served.tickets
    for id, text in [("a", UNSURE), ("b", f"{UNSURE}！"), ("c", SURE), ("d", SURE)]:
        log.receive(id, text)
    assert (log.waiting_count(), log.totals()["waiting"]) == (1, 2)
    with acting_as("张三"):
        change = log.decide("a", "报装")
    log.decide("c", "电费")
    assert log.decide("c", "电费") is None
    later = log.receive("e", UNSURE)
    assert (later["decided_by"], later["who"]) == ("same_text", "张三")
    assert standing(served, *"abcde") == [
        ("decided", x) for x in ("报装", "报装", "电费", "电费", "报装")
    ]
    category = served.triage(SURE)["category"]
    assert (category["predicted"], category["needs_review"]) == ("电费", False)

    notes = [(note.time, note.value) for note in served.feedback.notes(CORRECTION)]
    retrained = train_classifier(History(*map(list, _labelled())), notes)
    assert retrained.predict([UNSURE]).tolist() == ["报装"]
    serve(served, retrained)
    assert log.receive("f", SURE)["label"] == "电费"

    undo(served, change)
    assert {log.get(id)["decided_by"] for id in "abe"} <= {None, "model"}
    log.correct(SURE, "报装")  # a later word on the text overrules the ticket's own decision
    assert standing(served, *"cdf") == [("decided", "报装")] * 3


def _labelled():
    texts, labels = tickets(100)
    return texts, [(label,) for label in labels]


def test_a_danger_word_brings_each_new_ticket_before_a_person(served):
    log = served.tickets
    for id in "ab":
        log.receive(id, DANGEROUS)
    log.decide("a", "报装")
    log.receive("c", DANGEROUS)
    assert standing(served, *"bc") == [("decided", "报装"), ("waiting", "报装")]
    assert served.triage(DANGEROUS, remember=False)["category"]["needs_review"]
    change = log.correct(DANGEROUS, "报装")
    assert log.waiting_count() == 0
    undo(served, change)
    assert [log.get(id)["status"] for id in "abc"] == ["decided", "decided", "waiting"]


def test_a_dismissed_ticket_stays_dismissed(served):
    log = served.tickets
    served.triage(UNSURE)
    served.triage(UNSURE)
    (pasted,) = eventually(lambda: log.queue.page(0, 9)["items"])
    change = log.dismiss_text(UNSURE)
    served.triage(UNSURE)
    served.triage(ALSO_UNSURE)
    assert [t["text"] for t in eventually(lambda: log.queue.page(0, 9)["items"])] == [ALSO_UNSURE]
    assert (log.dismiss(pasted["id"]), log.totals()["tickets"]) == (None, 2)
    undo(served, change)
    assert log.waiting_count() == 2
    log.dismiss(pasted["id"])
    log.correct(UNSURE, "电费")
    assert standing(served, pasted["id"]) == [("dismissed", None)]


def test_two_analysts_never_get_the_same_text(served, no_checks, monkeypatch):
    texts = [UNSURE, UNSURE, ALSO_UNSURE, SURE, DANGEROUS]
    for id, text in enumerate(texts):
        served.tickets.receive(str(id), text)
    with Desk.of(served.parts) as other, ThreadPoolExecutor(4) as pool:
        queues = [served.tickets.queue, other.tickets.queue] * 2
        taken = [*pool.map(lambda queue, name: queue.take(name)["ticket"], queues, "甲乙丙丁")]
        assert Counter(ticket and ticket["id"] for ticket in taken) == Counter(
            ["0", "2", "4", None]
        )
    queue = served.tickets.queue
    for name in "甲乙丙丁":
        queue.renew(name, 0)
    shown = queue.take("甲")
    assert (shown["ticket"]["id"], shown["waiting"], shown["danger"]) == ("4", 4, 1)
    assert queue.take("甲", skipped=["4"])["repeats"] == 1
    assert queue.take("乙", TicketFilter("danger"))["ticket"]["id"] == "4"
    assert queue.take("丙", again="1")["ticket"]["id"] == "2"

    seen = served.tickets.get("2")["revision"]
    served.tickets.decide("2", "电费")
    with pytest.raises(ConflictError, match="电费"):
        served.tickets.decide("2", "报装", expected=seen)
    monkeypatch.setattr("gongdan.desk.ticketing.ticket_queue.time.time", lambda: 4e9)
    assert (queue.take("丁")["ticket"]["id"], queue.renew("乙")) == ("4", False)


def test_the_queue_follows_the_model_and_its_danger_words(served, no_checks, monkeypatch):
    log, (texts, labels) = served.tickets, tickets(300)
    log.receive("a", "发票抬头开错了")
    log.receive("b", UNSURE)
    log.tend()
    invoices = [f"{text[: n % 3]}发票抬头开错了{n}" for n, text in enumerate(texts[:100])]
    newer = Classifier(always_review=["月光"]).fit(texts + invoices, labels + ["发票"] * 100)
    serve(served, newer)
    log.tend()
    assert (standing(served, "a"), log.get("b")["danger"]) == ([("routed", "发票")], True)
    log.correct(ALSO_UNSURE, "停电")
    monkeypatch.setattr(served.categories, "names", lambda: ["电费", "报装"])
    assert log.receive("c", SURE)["cause"].code == "tickets.retired"
    assert log.receive("d", ALSO_UNSURE)["status"] == "waiting"


def test_the_queue_of_an_earlier_format_becomes_tickets(served):
    served.feedback.queue(REVIEW, [{"text": UNSURE}, {"text": SURE}, {"text": ALSO_UNSURE}])
    with served.database.writing() as writer:
        entries = writer.journal.put(REVIEW, {text_key(ALSO_UNSURE): None})
        dismissal = writer.journal.record("dismiss", entries, 1)
    assert [t["text"] for t in served.tickets.queue.page(0, 9)["items"]] == [UNSURE, SURE]
    undo(served, dismissal)
    assert (served.status()["review"], served.feedback.counts()[REVIEW]) == (3, 0)


def test_the_feed_and_the_counts_agree_with_the_tickets_whatever_happens(served):
    rng, names, texts = random.Random(0), ["停电", "电费", "报装"], [SURE, UNSURE, DANGEROUS, ""]
    mirror, cursor, changes, batches = {}, 0, [], []
    with Desk.of(served.parts) as other:
        for step in range(70):
            desk, action = rng.choice([served, other]), rng.randrange(7) if mirror else 0
            id = rng.choice([*mirror] or [""])
            try:
                if action == 0:
                    desk.tickets.receive(f"t{step}", rng.choice(texts))
                elif action == 1:
                    changes.append(desk.tickets.decide(id, rng.choice(names)))
                elif action == 2:
                    changes.append(desk.tickets.dismiss(id))
                elif action == 3:
                    changes.append(desk.tickets.correct(rng.choice(texts[:3]), rng.choice(names)))
                elif action == 4 and any(changes):
                    changes.append(undo(desk, rng.choice([*filter(None, changes)][-3:])))
                elif action == 5:
                    numbers = rng.sample(range(8), 3)
                    batches.append(routed(desk, [(n, texts[n % 3 + step % 2]) for n in numbers]))
                elif batches:
                    desk.batches.withdraw(batches.pop(rng.randrange(len(batches))))
            except (ConflictError, NotFoundError):
                continue
            feed = served.tickets.changes(cursor, 500)
            mirror, cursor = mirror | {t["id"]: t for t in feed["items"]}, feed["cursor"]
    live = {id: ticket for id, ticket in mirror.items() if not ticket["withdrawn"]}
    listed = served.tickets.lists.find(TicketFilter(), limit=500)["items"]
    assert live == {ticket["id"]: ticket for ticket in listed} and len(live) < len(mirror)
    totals, statuses = served.tickets.totals(), Counter(t["status"] for t in listed)
    assert len(statuses) > 2 and statuses == {status: totals[status] for status in statuses}
    waiting = {t["text"] for t in listed if t["status"] == "waiting"} - {""}
    assert served.tickets.waiting_count() == len(waiting)
    for batch in served.batches.listed(limit=99)["items"]:
        assert batch["tickets"] == sum(t["batch"] == batch["number"] for t in listed)
        assert len(served.batches.rows(batch["number"])) == 3


def test_checks_measure_precision_and_the_desk_routes_less_until_retrained(served, monkeypatch):
    monkeypatch.setattr("gongdan.desk.ticketing.spot_checks._SHARE_AT_FIRST", 0.2)
    log = served.tickets
    routed(served, enumerate(tickets(160, seed=5)[0]))
    drawn = log.totals()["checking"]
    assert drawn == pytest.approx(0.2 * log.totals()["routed"], abs=1) and drawn > 22
    for done in range(22):
        ticket = log.queue.take("甲", TicketFilter("checking"))["ticket"]
        assert ticket["status"] == "routed"
        assert (log.lists.overview()["checks"]["routing"] == "usual") == (done < 20)
        wrong = next(name for name in ("停电", "电费") if name != ticket["label"])
        log.decide(ticket["id"], wrong if done % 2 else ticket["label"])
        monkeypatch.setattr(SpotChecks, "draw", lambda *_: None)
    checks = log.lists.overview()["checks"]
    assert (checks["checked"], checks["precision"], checks["routing"]) == (22, 0.5, "none")
    assert checks["low"] < 0.5 < checks["high"] < 0.95
    assert log.receive("held", "师傅，突然断电，谢谢啦")["cause"].code == "tickets.held_back"

    serve(served, Classifier().fit(*tickets(400)))
    log.tend()
    overview = log.lists.overview()
    assert (overview["checks"]["checked"], overview["checks_of_any_model"]["checked"]) == (0, 22)
    assert (standing(served, "held"), overview["all"]["checking"]) == ([("routed", "停电")], 0)


@pytest.mark.parametrize(
    ("checks", "least"),
    [
        ([(0.9, False)] * 3 + [(0.9, True)] * 37, 0.0),  # under the mark, but not clearly
        ([(0.99, True)] * 30 + [(0.8, False)] * 10, 0.99),
        ([(0.99, True)] * 30 + [(0.99, False)] * 10, float("inf")),
    ],
)
def test_how_much_less_is_routed(checks, least):
    assert SpotChecks(checks, 0.95).least_confidence == least


def test_finding_tickets(served, no_checks, monkeypatch):
    monkeypatch.setattr("gongdan.desk.ticketing.ticket_lists.SEARCHED_AT_ONCE", 4)
    monkeypatch.setattr("gongdan.desk.ticketing.ticket_lists._STREAMED_AT_ONCE", 2)
    monkeypatch.setattr(served.categories, "departments", lambda: {"电费": "营销部"})
    rows = [(f"N{n}", [SURE, "电费太高"][n % 2], f"2025-01-{20 - n}", f"{n}区") for n in range(9)]
    routed(served, rows, ["工单编号", "内容", "受理时间", "区县"])
    lists = served.tickets.lists

    def found(words="", **wanted):
        page, ids = {"next": None}, []
        while True:
            page = lists.find(TicketFilter(**wanted), words, page["next"], limit=2)
            ids += [int(ticket["id"][1:]) for ticket in page["items"]]
            if page["next"] is None:
                return ids

    assert found() == found(batch=1) == [*range(8, -1, -1)]
    assert found(department="营销部") == found("电费") == found(category="电费") == [7, 5, 3, 1]
    assert (found("N0"), found("停电 2区"), found("%"), found(batch=2)) == ([0], [2], [], [])
    days = [*lists.between(datetime.date(2025, 1, 13), datetime.date(2025, 1, 18))]
    assert [ticket.id for ticket in days] == ["N7", "N6", "N5", "N4", "N3"]
    assert (days[0].department, days[0].fields["区县"]) == ("营销部", "7区")
    served.tickets.decide("N2", "报装")
    served.tickets.receive("x", UNSURE)
    assert [[t.id for t in some] for some in (lists.corrected(), lists.unfamiliar())] == [
        ["N2"],
        ["x"],
    ]


def test_renaming_reaches_tickets_corrections_and_history(served, fast, no_checks):
    log, swap = served.tickets, {"停电": ("电费",), "电费": ("停电",)}
    log.receive("a", SURE)
    log.receive("b", UNSURE)
    log.decide("b", "电费")
    change, cursor = log.decide("b", "报装", "停电"), log.changes()["cursor"]
    with served.database.writing() as writer:
        log.rename_categories(writer, swap)
    serve(served, fast.renamed(swap))
    assert [(t["label"], t["second"]) for t in log.changes(cursor)["items"]] == [
        ("电费", None),
        ("报装", "电费"),
    ]
    undo(served, change)
    assert standing(served, "b") == [("decided", "停电")]
    assert {one["category"]: one["rows"] for one in log.totals()["categories"]} == {
        "停电": 1,
        "电费": 1,
    }


def test_erasing_leaves_no_trace(served, location):
    rows = [("1", "张三丰欠费", "2020-01-01"), ("2", UNSURE, "2020-01-01")]
    routed(served, rows, ["工单编号", "内容", "受理时间"])
    log = served.tickets
    log.receive("3", UNSURE)
    log.decide("1", "电费")
    log.decide("2", "报装")
    assert log.erase_older(datetime.date(2021, 1, 1)) == 2
    assert [note.value["text"] for note in served.feedback.notes(CORRECTION)] == [UNSURE]
    assert (log.totals()["tickets"], served.batches.listed()["total"]) == (1, 0)
    with pytest.raises(NotFoundError):
        log.erase(["3", "4"])
    assert log.erase(["3"]) == 1
    if "://" not in str(location):
        with pathlib.Path(location).open("rb") as file:
            stored = file.read()
        assert "张三丰".encode() not in stored and UNSURE.encode() not in stored


def test_renaming_a_category_does_not_make_its_old_checks_the_latest(served, monkeypatch):
    monkeypatch.setattr("gongdan.desk.ticketing.spot_checks._SHARE_AT_FIRST", 1)
    monkeypatch.setattr("gongdan.desk.ticketing.spot_checks._WINDOW", 1)
    log = served.tickets
    for id, text, label in (("a", SURE, "报装"), ("b", f"{SURE}，谢谢", "停电")):
        monkeypatch.setattr(
            "gongdan.desk.ticketing.ticket_states.now", lambda id=id: f"2025-01-01 {id}"
        )
        assert log.receive(id, text)["checking"]
        log.decide(id, label)
    with served.database.writing() as writer:
        log.rename_categories(writer, {"报装": ["电费"]})
    assert log.lists.overview()["checks_of_any_model"]["right"] == 1
