"""The built-in families' scikit-learn estimators as Oyer's own scorers.

This reads only fitted attributes and goes by the class's name, so it also works on the bare state of an old pickle.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from oyer.models.composed import Chain, Logarithm, Pairs
from oyer.models.kernel import Kernel
from oyer.models.linear import Linear
from oyer.models.neighbours import Neighbours
from oyer.models.scorer import FLOOR, Scorer, dense
from oyer.models.trees import Tree, Trees


def as_scorer(estimator: Any) -> Any:
    """An estimator of Oyer's own has made its `scorer_` already."""
    return getattr(estimator, "scorer_", None) or CONVERSIONS[type(estimator).__name__](estimator)


def _linear(estimator: Any) -> Linear:
    weights = np.ascontiguousarray(np.atleast_2d(estimator.coef_).T, dtype=np.float32)
    return Linear(weights, np.atleast_1d(estimator.intercept_).astype(float))


def _constant(estimator: Any) -> Linear:
    bias = np.log(estimator.class_prior_ + FLOOR) if hasattr(estimator, "classes_") else np.ravel(estimator.constant_)
    return Linear(np.zeros((estimator.n_features_in_, len(bias))), bias.astype(float))


def _multinomial(estimator: Any) -> Linear:
    return Linear(np.ascontiguousarray(estimator.feature_log_prob_.T, float), estimator.class_log_prior_)


def _bernoulli(estimator: Any) -> Linear:
    absent = np.log1p(-np.exp(estimator.feature_log_prob_.astype(float)))
    weights = np.ascontiguousarray((estimator.feature_log_prob_ - absent).T)
    return Linear(weights, estimator.class_log_prior_ + absent.sum(axis=1), binary=True)


def _trees(estimator: Any) -> Scorer:
    members, classes, trees = getattr(estimator, "estimators_", [estimator]), getattr(estimator, "classes_", None), []
    for member in members:
        state = member.tree_.__getstate__()
        nodes, values = state["nodes"], state["values"]
        if isinstance(classes, list):
            values = np.column_stack([values[:, i, : len(known)] @ known for i, known in enumerate(classes)])
        links = (nodes[field] for field in ("left_child", "right_child", "feature", "threshold"))
        trees.append(Tree(*links, values=values.reshape(len(nodes), -1) / len(members)))  # type: ignore[misc]
    return Logarithm(Trees.of(trees)) if isinstance(classes, np.ndarray) else Trees.of(trees)


def _neighbours(estimator: Any) -> Scorer:
    classes, targets = getattr(estimator, "classes_", None), estimator._y
    if isinstance(classes, list):
        targets = np.column_stack([known[codes] for known, codes in zip(classes, targets.T, strict=True)])
    elif classes is not None:
        targets = targets[:, None] == np.arange(len(classes))
    points, is_weighted = estimator._fit_X.astype(np.float32), estimator.weights == "distance"
    found = Neighbours(points, targets.reshape(len(targets), -1), estimator.n_neighbors, is_weighted)
    return Logarithm(found) if isinstance(classes, np.ndarray) else found


def _kernel_machine(pipeline: Any) -> Scorer:
    """The first step multiplies by one factor, which goes into the points and gamma."""
    scaler, *rest, machine = (step for _, step in pipeline.steps)
    source = rest[0] if rest else machine
    points = source.components_ if rest else source.support_vectors_
    points, gamma = (points / scaler.factor_).astype(np.float32), float(source.gamma * scaler.factor_**2)
    if rest:
        return Kernel(points, source.normalization_.T @ _linear(machine).weights, _linear(machine).bias, gamma)
    duals = dense(machine.dual_coef_)
    if len(duals) == 1:
        return Kernel(points, duals.T, machine.intercept_, gamma)
    # libsvm keeps, for each support vector, its weight against each of the other classes.
    classes, (others, vectors) = len(duals) + 1, np.nonzero(duals)
    own = np.repeat(np.arange(classes), machine._n_support)[vectors]
    pairs = np.zeros((classes, classes), dtype=np.int32)
    pairs[np.triu_indices(classes, 1)] = np.arange(len(machine.intercept_))
    places = vectors, (pairs + pairs.T)[own, others + (others >= own)]
    weights = sparse.csr_matrix((duals[others, vectors], places), shape=(duals.shape[1], len(machine.intercept_)))
    return Pairs(Kernel(points, weights, machine.intercept_, gamma), classes)


def _stack(stack: Any) -> Chain:
    members = (as_scorer(member) for member in stack.bag_.estimators_)
    opinions = (member.scorer if isinstance(member, Logarithm) else member for member in members)
    return Chain(tuple(zip(stack.bag_.estimators_features_, opinions, strict=True)), as_scorer(stack.judge_))


def _vote(vote: Any) -> Linear:
    voters = [(_linear(voter), spread) for voter, spread in zip(vote.voters_, vote.spreads_, strict=True)]
    weights = np.sum([voter.weights / spread for voter, spread in voters], axis=0)
    return Linear(weights, np.sum([voter.bias / spread for voter, spread in voters], axis=0))


CONVERSIONS: dict[str, Callable[[Any], Scorer]] = {
    **dict.fromkeys(["LogisticRegression", "Ridge", "LinearSVC", "LinearSVR", "SGDClassifier"], _linear),
    **{
        f"{name}{task}": conversion
        for name, conversion in {
            "Dummy": _constant,
            "DecisionTree": _trees,
            "RandomForest": _trees,
            "ExtraTrees": _trees,
            "KNeighbors": _neighbours,
        }.items()
        for task in ("Classifier", "Regressor")
    },
    "MultinomialNB": _multinomial,
    "BernoulliNB": _bernoulli,
    "Pipeline": _kernel_machine,
    "Stack": _stack,
    "MarginVote": _vote,
}
