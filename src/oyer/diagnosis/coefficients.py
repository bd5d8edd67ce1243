"""A linear model's coefficients, by the names of the user's columns, categories and words."""

import numpy as np
from scipy import sparse

from oyer.diagnosis.tested import Table
from oyer.encoders.encoder import BESIDE_SPARSE, model_input, scaled
from oyer.encoders.rows import Rows
from oyer.models.linear import Linear
from oyer.predictor.predictor import Predictor

MOST_ROWS, MOST_SHOWN = 2000, 40


def is_linear(predictor: Predictor) -> bool:
    member, *others = predictor.members
    is_plain = not others and member.encoders and member.model.style in ("linear", "distance")
    return bool(is_plain) and all(isinstance(scorer, Linear) for scorer in member.model.scorers)


def coefficients(predictor: Predictor, rows: Rows) -> Table:
    """Those that move the training `rows` most, in log odds or the target's unit. A number's is for one deviation."""
    if not is_linear(predictor):
        return []
    member, task, style = predictor.members[0], predictor.task, predictor.members[0].model.style
    blocks = [encoder.transform(rows[np.arange(min(len(rows), MOST_ROWS))]) for encoder in member.encoders]
    starts = np.cumsum([0, *(block.shape[1] for block in blocks)])
    factors = [1 if own is given else BESIDE_SPARSE for own, given in zip(blocks, scaled(blocks, style), strict=True)]
    named = [
        (name, start + place, step * factor)
        for encoder, start, factor in zip(member.encoders, starts, factors, strict=False)
        for place, (name, step) in enumerate(encoder.names(rows, predictor.schema))
        if name
    ]
    if not named:
        return []
    (names, places, steps), matrix = zip(*named, strict=True), sparse.csr_matrix(model_input(blocks, style, 0))
    # The first probe is all zeros, and each other takes one step in one column.
    probes = sparse.csr_matrix((steps, (np.arange(len(places)) + 1, places)), (len(places) + 1, matrix.shape[1]))
    logits = member.calibration.logits(member.model.scores(probes))
    effects = logits[1:] - logits[0]
    effects -= effects.mean(axis=1, keepdims=True) if task.kind == "multiclass" else 0
    spreads = np.sqrt(np.asarray(matrix[:, places].power(2).mean(axis=0))).ravel() / steps
    outputs, classes = np.abs(effects).argmax(axis=1), task.classes[task.kind == "binary" :] or ("",)
    return [
        {"name": names[i], "coefficient": float(effects[i, outputs[i]]), "towards": classes[outputs[i]]}
        for i in np.argsort(-np.abs(effects).max(axis=1) * spreads, kind="stable")[:MOST_SHOWN]
    ]
