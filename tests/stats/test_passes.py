"""Summaries add up: how the rows are cut into batches changes no figure."""

import numpy as np
import pytest
from helpers import binary, multiclass, multilabel, record

from reportgen.stats import design
from reportgen.stats.arrays import blocks
from reportgen.verify.differences import differences

TRUTH, SCORES = multilabel()
EXTRA = {"weight": np.linspace(1, 3, 300), "slice": {"s": list("abc") * 100}}


@pytest.mark.parametrize(
    ("inputs", "options"),
    [
        (binary(300), {"cost_fp": 1, "cost_fn": 3, "rank_by": "log_loss"}),
        (binary(300), EXTRA),
        (multiclass(), EXTRA | {"rank_by": "roc_auc_hand_till"}),
        (SCORES, EXTRA | {"truth": TRUTH, "average": "samples"}),
    ],
)
def test_the_size_of_a_batch_changes_no_figure(inputs, options, monkeypatch):
    whole = record(inputs, **options)
    monkeypatch.setattr(design, "BLOCK", 37)
    monkeypatch.setattr(design, "blocks", lambda rows: blocks(rows, 37))
    assert len(design.Design(300).batches) == 9
    assert not [str(each) for each in differences(whole | {"id": ""}, record(inputs, **options) | {"id": ""}, (), 1e-9)]
