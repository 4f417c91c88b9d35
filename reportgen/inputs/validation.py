"""Matches validation predictions to the test predictions, and looks for rows that are in both."""

from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from reportgen.errors import InputError, nearest
from reportgen.inputs.cells import label_key
from reportgen.options import Options, thresholds
from reportgen.predictions import Predictions, Validation
from reportgen.stats.hashing import content_hashes, same_under_one_id, shared_rows
from reportgen.wording import quoted, sample


def match_validation(test: Predictions, held: Predictions, options: Options) -> Validation:
    if held.task != test.task or [label_key(name) for name in held.classes] != [
        label_key(name) for name in test.classes
    ]:
        raise InputError(
            f"--validation has the classes {sample(held.classes)}, but the test rows have {sample(test.classes)}. Give"
            " predictions for the same task."
        )
    for target in held.targets:
        if not held.sides[target].positive_rows or not held.sides[target].negative_rows:
            raise InputError(
                f"--validation needs rows with and without {quoted(held.classes[target])} to choose a threshold. Give"
                " more validation rows."
            )
    if len(test.models) == len(held.models) == 1:
        held = replace(held, models=(replace(held.models[0], name=test.models[0].name),))
    found = {model.name: model for model in held.models if model.scores is not None}
    tuned = [model for model in test.models if model.scores is not None and model.name not in thresholds(options)]
    for model in tuned:
        if model.name not in found:
            hint = nearest(model.name, found, "models with scores there") if found else "It holds labels only."
            raise InputError(f"--validation has no scores for {quoted(model.name)}. {hint} Name each as NAME=PATH.")
    hashes = [
        content_hashes(data.truth, [(model.scores,) for model in models])
        for data, models in ((test, tuned), (held, [found[model.name] for model in tuned]))
    ]
    overlap = shared_rows(*hashes) if tuned else 0
    if tuned and test.ids is not None and held.ids is not None:
        at = pc.index_in(test.ids.cast(pa.string()), value_set=held.ids.cast(pa.string())).fill_null(-1).to_numpy()
        assert test.source_rows is not None
        rows = test.source_rows.argsort()  # the order of the file, in which neighbours are alike
        rows = rows[at[rows] >= 0]
        overlap = (same_under_one_id(hashes[0][rows], hashes[1][at[rows]]) if len(rows) else 0) or overlap
    return Validation(held, overlap)
