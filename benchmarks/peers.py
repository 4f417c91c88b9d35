"""What people run today. `speed.py` starts this in an environment of its own.

python benchmarks/peers.py evidently|scikit-learn|rapidstats|pyarrow|mllib FILE OUTPUT_FOLDER
"""

import os
import sys


def evidently(path, folder):
    import pandas as pd
    from evidently import BinaryClassification, DataDefinition, Dataset, Report
    from evidently.presets import ClassificationPreset

    table = pd.read_csv(path)
    for name in table.filter(like="model"):
        definition = DataDefinition(classification=[BinaryClassification(target="y_true", prediction_probas=name)])
        data = Dataset.from_pandas(table[["y_true", name]], data_definition=definition)
        Report([ClassificationPreset()]).run(data).save_html(f"{folder}/{name}.html")


def scikit_learn(path, _):
    import pandas as pd
    from sklearn import metrics

    table = pd.read_parquet(path)
    truth = table["y_true"].to_numpy()
    for name in table.filter(like="model"):
        scores = table[name].to_numpy()
        labels = (scores >= 0.5).astype(int)
        metrics.confusion_matrix(truth, labels)
        metrics.precision_recall_fscore_support(truth, labels, average="binary")
        metrics.accuracy_score(truth, labels)
        for measure in (
            metrics.roc_auc_score,
            metrics.average_precision_score,
            metrics.roc_curve,
            metrics.precision_recall_curve,
            metrics.brier_score_loss,
            metrics.log_loss,
        ):
            measure(truth, scores)


def rapidstats(path, _):
    import numpy as np
    import polars
    from rapidstats import metrics

    table = polars.read_parquet(path)
    truth = table["y_true"].cast(polars.Boolean)
    for scores in (table[name] for name in table.columns if "model" in name):
        metrics.confusion_matrix(truth, scores >= 0.5)
        metrics.roc_auc(truth, scores)
        metrics.average_precision(truth, scores)
        metrics.brier_loss(truth, scores)
        metrics.confusion_matrix_at_thresholds(truth, scores, thresholds=np.linspace(0, 1, 100).tolist())


def pyarrow(path, folder):
    """Read the columns that `reportgen apply` reads, and write them again."""
    from pyarrow import parquet

    parquet.write_table(parquet.read_table(path, columns=["id", "model_4"]), f"{folder}/copy.parquet")


def mllib(path, _):
    """One model's AUC, with the evaluator's defaults, in a local session like reportgen's."""
    from pyspark.ml.evaluation import BinaryClassificationEvaluator
    from pyspark.sql import SparkSession

    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    settings = {"spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false", "spark.log.level": "OFF"}
    settings |= {"spark.driver.host": "127.0.0.1", "spark.driver.memory": "2g"}
    session = SparkSession.builder.config(map=settings).getOrCreate()
    BinaryClassificationEvaluator(rawPredictionCol="model_0", labelCol="y_true").evaluate(session.read.parquet(path))


if __name__ == "__main__":
    peers = {
        "evidently": evidently,
        "scikit-learn": scikit_learn,
        "rapidstats": rapidstats,
        "pyarrow": pyarrow,
        "mllib": mllib,
    }
    peers[sys.argv[1]](*sys.argv[2:])
