"""Whether searching an ELM's weights pays: every search, with the same number of evaluations."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from gongdan.classify.preparing import prepare
from gongdan.learning.metrics import score_labels
from gongdan.learning.training_options import Options
from gongdan.methods.levy_elm.heads import EncoderClassifier
from gongdan.studies.contests import TicketContest

COMPARED = ("levy-cssa", "ssa", "ga", "de", "random")


def searches(contest: TicketContest, options: Options, runs: int) -> Iterator[dict[str, Any]]:
    """One encoder serves every run. The test rows are scored only once a search has ended."""
    options = options.for_method("levy-elm", contest.SETTINGS)
    EncoderClassifier.check(options)
    from gongdan.methods.levy_elm.fine_tuning import EncodedRows

    train, test = contest.splits[0]
    texts, paths = ([column[row] for row in train] for column in (contest.texts, contest.paths))
    data, settings = prepare(texts, paths, None, options.seed), options.settings
    encoded = EncodedRows.of(data.examples, options)
    fitness, _ = encoded.elm_fitness(settings["hidden"])
    tested = encoded.tuning.features([contest.texts[row] for row in test])
    truth, names = [contest.truth[row] for row in test], np.array(data.categories.names)

    budgets = {"none": ("random", 1)} | {name: (name, settings["evaluations"]) for name in COMPARED}
    for name, (search, evaluations) in budgets.items():
        fitnesses, scores = [], []
        for seed in range(options.seed, options.seed + runs):
            problem = fitness.searched(search, settings["population"], evaluations, seed)
            predicted = names[fitness.machine(problem.best).scores(tested).argmax(axis=1)]
            fitnesses.append(-problem.best_value)
            scores.append(score_labels(truth, predicted.tolist()).macro_f1)
        yield {
            "search": name,
            "evaluations": evaluations,
            "fitness": float(np.mean(fitnesses)),
            "test macro-F1": float(np.mean(scores)),
            "lowest": min(scores),
            "highest": max(scores),
        }
