"""The evaluation report: scores by class, confusions, precision against coverage, mistakes."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from gongdan.learning.metrics import Scores, precision_curve, score_labels, wilson_interval
from gongdan.messages import Language, Message
from gongdan.report.chart import Axis, Chart, Series
from gongdan.report.page import write_page

_MISTAKES_SHOWN = 50
_CURVE_POINTS = 300


@dataclass(frozen=True)
class Evaluation:
    """A model's answers beside the truth. `routed` marks the rows decided without review."""

    texts: list[str]
    truth: list[str]
    predicted: list[str]
    confidence: np.ndarray
    routed: np.ndarray | None = None
    levels: dict[str, Scores] = field(default_factory=dict)
    trained_rows: int | None = None  # how many of the texts the model trained on, if it knows

    @property
    def right(self) -> np.ndarray:
        """Whether each answer is the truth."""
        return np.array(self.truth) == np.array(self.predicted)

    def figures(self) -> dict[str, Any]:
        """The scores, from 0 to 1, in a form that JSON can hold."""
        figures = {"rows": len(self.truth), **_plain(score_labels(self.truth, self.predicted))}
        if self.routed is not None:
            figures["routed_share"] = float(self.routed.mean())
            routed = self.right[self.routed]
            figures["routed_precision"] = float(routed.mean()) if len(routed) else None
            bounds = list(wilson_interval(routed.sum(), len(routed)))
            figures["routed_precision_range"] = bounds if len(routed) else None
            figures["trained_rows"] = self.trained_rows
        if self.levels:
            figures["levels"] = {name: _plain(scores) for name, scores in self.levels.items()}
        return figures

    def describe(self) -> list[Message]:
        """The main figures, a line each."""
        figures = self.figures()
        lines = [Message("evaluation.rows", rows=figures["rows"], **_main_scores(figures))]
        for name, scores in figures.get("levels", {}).items():
            lines.append(Message("evaluation.level", name=name, **_main_scores(scores)))
        if bounds := figures.get("routed_precision_range"):
            routed = {"share": figures["routed_share"], "precision": figures["routed_precision"]}
            lines.append(Message("evaluation.routed", **routed, low=bounds[0], high=bounds[1]))
        elif self.routed is not None:
            lines.append(Message("evaluation.none_routed"))
        if self.trained_rows:
            lines.append(Message("evaluation.trained_on", rows=self.trained_rows))
        elif self.trained_rows == 0:
            lines.append(Message("evaluation.trained_on_none"))
        return lines

    def write_report(self, path: Path, language: Language = Language.CHINESE) -> None:
        """Write one self-contained HTML page, with numbers and e-mail names masked."""
        figures = self.figures()
        cells = Counter(zip(self.truth, self.predicted, strict=True))
        wrong = np.flatnonzero(~self.right)
        worst = wrong[np.argsort(-self.confidence[wrong], kind="stable")][:_MISTAKES_SHOWN]
        labels = sorted({*self.truth, *self.predicted})
        write_page(
            path,
            "evaluation.html",
            language,
            figures=figures,
            chart=self._curve(figures, language),
            position={label: position for position, label in enumerate(labels)},
            support=Counter(self.truth),
            cells=cells,
            confusions=[(pair, n) for pair, n in cells.most_common() if pair[0] != pair[1]][:15],
            mistakes=[
                (self.texts[row], self.truth[row], self.predicted[row], self.confidence[row])
                for row in worst
            ],
        )

    def _curve(self, figures: dict[str, Any], language: Language) -> Chart:
        _, kept, precision = precision_curve(self.confidence, self.right)
        shown = np.unique(np.linspace(len(kept) // 100, len(kept) - 1, _CURVE_POINTS).astype(int))
        points = list(zip(kept[shown] / len(self.truth), precision[shown], strict=True))
        series = [Series(Message("report.every_threshold").say(language), points)]
        if figures.get("routed_precision") is not None:
            point = (figures["routed_share"], figures["routed_precision"])
            series.append(Series(Message("report.this_models_threshold").say(language), [point]))
        heights = [y for one in series for _, y in one.points]
        return Chart(
            Axis.of_shares(Message("report.coverage").say(language), [0]),
            Axis.of_shares(Message("report.precision").say(language), heights),
            series,
        )


def _main_scores(figures: dict[str, Any]) -> dict[str, float]:
    return {name: figures[name] for name in ("accuracy", "macro_f1")}


def _plain(scores: Scores) -> dict[str, Any]:
    return vars(scores) | {"per_class": [vars(one) for one in scores.per_class]}
