"""What people run today. `speed.py` starts this in an environment of its own.

python benchmarks/peers.py evidently|scikit-learn|mllib FILE OUTPUT_FOLDER
"""

import os
import sys

import pandas as pd


def evidently(path, folder):
    from evidently import BinaryClassification, DataDefinition, Dataset, Report
    from evidently.presets import ClassificationPreset

    table = pd.read_csv(path)
    for name in table.filter(like="model"):
        definition = DataDefinition(classification=[BinaryClassification(target="y_true", prediction_probas=name)])
        data = Dataset.from_pandas(table[["y_true", name]], data_definition=definition)
        Report([ClassificationPreset()]).run(data).save_html(f"{folder}/{name}.html")


def scikit_learn(path, _):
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
    {"evidently": evidently, "scikit-learn": scikit_learn, "mllib": mllib}[sys.argv[1]](*sys.argv[2:])
