from pathlib import Path

import pytest
from conftest import question_pairs, read_csv, tickets, write_csv
from sklearn.metrics import precision_recall_fscore_support

import gongdan
from gongdan import Classifier
from gongdan.studies import contests


@pytest.fixture
def table(tmp_path):
    texts, labels = tickets(300)
    noisy = [labels[row - 1] if row % 7 == 0 else label for row, label in enumerate(labels)]
    return write_csv(tmp_path / "t.csv", ["text", "label"], zip(texts, noisy, strict=True))


@pytest.fixture
def trainings(monkeypatch):
    """The method and the texts of each training."""
    seen, train = [], Classifier.fit

    def watched(model, texts, *rest, **more):
        seen.append((model.method, texts))
        return train(model, texts, *rest, **more)

    monkeypatch.setattr(Classifier, "fit", watched)
    return seen


def test_scores_are_those_of_the_kept_model(run, table, tmp_path):
    texts, labels = tickets(90, seed=4)
    labels[:12] = labels[12:24]
    write_csv(
        tmp_path / "test.csv", ["text", "label"], [*zip(texts, labels, strict=True), ("甲", "")]
    )
    result = run(
        "compare", table, "--test", "test.csv", "--methods", "fast", "-o", "r.xlsx", "--json"
    )
    (fast,) = result.json["methods"]
    predicted = Classifier.load(tmp_path / "r-runs" / fast["model"]).predict(texts)
    expected = precision_recall_fscore_support(labels, predicted, average="macro")[:3]
    assert [fast[name] for name in ("precision", "recall", "macro_f1")] == pytest.approx(expected)
    assert (
        fast["intervals"]["accuracy"][0] < fast["accuracy"] < fast["intervals"]["accuracy"][1] < 1
    )
    assert sum(one["rows"] for one in fast["per_class"]) == 90
    assert fast["accuracy"] >= 0.85  # at most 12 of the 90 labels are wrong


def test_the_shipped_sample_is_learned_and_reported_in_chinese(run, tmp_path, monkeypatch):
    monkeypatch.setenv("GONGDAN_LANGUAGE", "zh")
    history = Path(gongdan.__file__).parent / "samples" / "history.csv"
    command = ["compare", history, "--methods", "fast,bert", "--encoder", "absent", "--folds", 3]
    result = run(*command, "-o", "r.html", "--json").json
    assert result["methods"][0]["accuracy"] > 0.7
    assert "does not exist" in result["failed"]["bert"]
    for shown in (run(*command, "-o", "r.html").out, (tmp_path / "r.html").read_text("utf-8")):
        assert "准确率" in shown
        assert "找不到语义模型文件夹" in shown


def test_folds_are_shared_and_an_interrupted_run_resumes(
    run, table, trainings, monkeypatch, tmp_path
):
    command = ["compare", table, "--methods", "fast,textcnn", "--folds", 3, "--set", "epochs=1"]
    with monkeypatch.context() as patch:
        predict = contests.TicketContest.predict

        def interrupted(*given):
            if len(trainings) == 4:
                raise KeyboardInterrupt
            return predict(*given)

        patch.setattr(contests.TicketContest, "predict", interrupted)
        assert run(*command, "-o", "r.html").code
    result = run(*command, "-o", "r.html", "--json").json
    assert [method for method, _ in trainings] == [
        *["fast", "textcnn"] * 2,
        "textcnn",
        "fast",
        "textcnn",
    ]
    fast, textcnn = ({tuple(t) for m, t in trainings if m == name} for name in ("fast", "textcnn"))
    assert fast == textcnn and sorted(map(len, fast)) == [200] * 3
    assert (result["test_rows"], len(result["methods"][1]["fold_accuracy"])) == (300, 3)
    assert min(result["methods"][0]["fold_accuracy"]) > 0.8  # a seventh of the labels are noise
    assert (tmp_path / "r.html").read_text(encoding="utf-8").count("<circle") == 2

    trainings.clear()
    run(*command[:-1], "textcnn.epochs=2", "-o", "r.html")
    assert [method for method, _ in trainings] == ["textcnn"] * 3


def test_one_failure_loses_no_other_method(run, table, tmp_path):
    outcome = run("compare", table, "--methods", "bert,fast", "--encoder", "absent", "-o", "r.csv")
    assert "bert failed" in outcome.out
    rows = read_csv(tmp_path / "r.csv")
    assert (rows[0]["method"], "absent" in rows[-1]["error"]) == ("fast", True)
    run("compare", table, "--methods", "bert", "--encoder", "absent", "-o", "r.csv").refused(
        "absent"
    )


def test_methods_share_one_tuning_and_each_is_charged_for_it(run, table, encoder, monkeypatch):
    from gongdan.methods.levy_elm import fine_tuning

    tunings, tune = [], fine_tuning.tune
    monkeypatch.setattr(fine_tuning, "tune", lambda *given: tunings.append(1) or tune(*given))
    chosen = ["--methods", "bert,bert-elm", "--encoder", encoder, "--set", "epochs=20", "--json"]
    first, second = run("compare", table, *chosen, "-o", "r.html").json["methods"]
    assert len(tunings) == 1
    assert min(first["accuracy"], second["accuracy"]) > 0.75
    assert second["training_seconds"] > first["training_seconds"] / 4


def test_bad_requests(run, table):
    run("compare", table, "--methods", "fsat", "-o", "r.html").refused("fsat", "levy-elm")
    run("compare", table, "--methods", "fast", "--set", "epochs=1", "-o", "r.html").refused(
        "epochs"
    )
    run("compare", table, "--set", "epochs=many", "-o", "r.html").refused("number")
    run("compare", table, "--test", table, "--folds", 2, "-o", "r.html").refused("not both")
    run("compare", table, "-o", table).refused("input")


@pytest.fixture
def pairs(tmp_path):
    rows = [(*p, y, "施肥" in p[0]) for p, y in zip(*question_pairs(400), strict=True)]
    return write_csv(tmp_path / "p.csv", ["问题1", "问题2", "label", "类别"], rows)


def test_pairs_are_scored_by_category(run, pairs, tmp_path):
    result = run("compare", pairs, "--methods", "fast", "--folds", 2, "-o", "r.html", "--json").json
    fertiliser = sum("施肥" in first for first, _ in question_pairs(400)[0])
    found = {one["category"]: one["rows"] for one in result["methods"][0]["per_category"]}
    assert result["methods"][0]["accuracy"] > 0.9
    assert found == {"True": fertiliser, "False": 400 - fertiliser}


def test_the_dense_bigru_study(run, pairs, encoder, tmp_path):
    chosen = ["--encoder", encoder, "--set", "epochs=50", "--tables", "probe", "-o", "s.csv"]
    rows = [(*pair, same) for pair, same in zip(*question_pairs(300, seed=7), strict=True)]
    chosen += ["--test", write_csv(tmp_path / "test.csv", ["text1", "text2", "label"], rows)]
    assert run("study", "dense-bigru", pairs, *chosen).code == 0
    rows = read_csv(tmp_path / "s.csv")
    assert [row["model"] for row in rows] == ["bert", "word2vec", "glove", "tf-idf"]
    assert float(rows[-1]["accuracy"]) > 0.6  # half of the pairs are the same
    run("study", "dense-bigru", pairs, "--tables", "all").refused("variants")


def test_the_elm_search_never_sees_test_rows(run, table, encoder, tmp_path):
    chosen = ["--encoder", encoder, "--set", "frozen=true", "--set", "evaluations=70", "--runs", 1]
    found = []
    for seed in (1, 2):
        write_csv(tmp_path / "test.csv", ["text", "label"], zip(*tickets(40, seed), strict=True))
        found.append(run("study", "levy-elm", table, "--test", "test.csv", *chosen, "--json").json)
    assert [row["fitness"] for row in found[0]] == [row["fitness"] for row in found[1]]
    assert found[0] != found[1]
    assert min(row["test macro-F1"] for row in found[0]) > 0.7
