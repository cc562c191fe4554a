"""A random forest as plain arrays, so that it is saved without pickle."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from gongdan import parallel


@dataclass(frozen=True)
class Forest:
    """The nodes of every tree. A leaf is its own child on both sides."""

    roots: np.ndarray
    children: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray
    vote: np.ndarray
    classes: np.ndarray

    @classmethod
    def fit(
        cls, features: np.ndarray, targets: np.ndarray, classes: int, count: int, seed: int
    ) -> Self:
        """Grow `count` trees with scikit-learn, and keep only their nodes."""
        from sklearn.ensemble import RandomForestClassifier

        forest = RandomForestClassifier(count, n_jobs=parallel.CORES, random_state=seed)
        trees = [estimator.tree_ for estimator in forest.fit(features, targets).estimators_]
        sizes = [tree.node_count for tree in trees]
        roots = np.cumsum(sizes) - sizes
        below = np.hstack([(tree.children_left, tree.children_right) for tree in trees])
        return cls(
            roots,
            np.where(below < 0, np.arange(sum(sizes)), below + np.repeat(roots, sizes)),
            np.concatenate([tree.feature for tree in trees]).clip(0),
            np.concatenate([tree.threshold for tree in trees]),
            forest.classes_[np.concatenate([tree.value[:, 0].argmax(axis=1) for tree in trees])],
            np.array([classes]),
        )

    def scores(self, features: np.ndarray) -> np.ndarray:
        """The logarithm of each class's votes."""
        rows, nodes = np.arange(len(features))[:, None], np.tile(self.roots, (len(features), 1))
        while (self.children[0, nodes] != nodes).any():
            right = features[rows, self.feature[nodes]] > self.threshold[nodes]
            nodes = self.children[right.astype(int), nodes]
        votes = np.full((len(features), self.classes[0]), 0.5, np.float32)
        np.add.at(votes, (rows, self.vote[nodes]), 1)
        return np.log(votes)
