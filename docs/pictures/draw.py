"""Draws the pictures of the docs from the samples. `make pictures` runs it, and it needs pdftoppm."""

import os
import re
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.special import expit

import reportgen

HERE = Path(__file__).parent
SAMPLES = HERE.parent.parent / "sample_data"


def page_one():
    with tempfile.TemporaryDirectory() as folder:
        reportgen.evaluate(config=SAMPLES / "flights/review.toml").write(pdf := Path(folder, "r.pdf"))
        subprocess.run(
            ["pdftoppm", "-png", "-r", "100", "-H", "940", "-singlefile", pdf, HERE.parent / "page-one"], check=True
        )


def history():
    """Invented models: one is steady, one slides, and one drops at once. The test set changes in week five."""
    report = None
    for week in range(12):
        rng = np.random.default_rng(week >= 4)
        truth = (rng.random(4000) < 0.3).astype(int)
        distances = {"steady": 2.4, "sliding": 2.6 - 0.06 * week, "dropped": 2.1 if week < 9 else 1.6}
        scores = {
            name: expit(d * (d * truth + rng.standard_normal(4000)) - d**2 / 2 - 0.85) for name, d in distances.items()
        }
        os.environ["SOURCE_DATE_EPOCH"] = str(1_790_000_000 + week * 7 * 86400)
        report = reportgen.evaluate(scores, truth=truth, previous=report)
    return report.figures()["history"]


def scale():
    """From the table in performance.md."""
    found = re.findall(
        r"\| ([\d,]{9,}) rows, 5 models(.*?)\| ([\d.]+) s", (HERE.parent / "performance.md").read_text("utf-8")
    )
    figure = Figure(figsize=(6, 2.6), layout="constrained")
    ax = figure.add_subplot(xscale="log", yscale="log", xlabel="Rows, with five models", ylabel="Seconds")
    for label, streamed in (("in memory", False), ("streamed", True)):
        points = [
            (int(rows.replace(",", "")), float(time))
            for rows, how, time in found
            if ("streamed" in how) == streamed and "Spark" not in how
        ]
        ax.plot(*zip(*sorted(points), strict=True), marker="o", label=label)
    ax.set_yticks([1, 2, 5, 10, 20, 50], ["1", "2", "5", "10", "20", "50"])
    ax.minorticks_off()
    ax.spines[["top", "right"]].set_visible(False)
    ax.legend(frameon=False)
    return figure


if __name__ == "__main__":
    page_one()
    figures = {
        "validation": reportgen.evaluate(config=SAMPLES / "mortality/review.toml").figures()["fairness_3"],
        "text": reportgen.evaluate(config=SAMPLES / "definitions/review.toml").figures()["automation"],
        "scale": scale(),
        "history": history(),
    }
    for name, figure in figures.items():
        figure.savefig(HERE / f"{name}.png", dpi=130, metadata={"Software": None})
