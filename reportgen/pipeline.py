"""One run: read, choose the thresholds, measure once, rank, judge the rules, choose the model, and record it."""

from contextlib import ExitStack
from pathlib import Path

import pyarrow as pa
from threadpoolctl import ThreadpoolController

from reportgen._util.paths import on_disk
from reportgen.decision import choice, findings, rankings, requirements
from reportgen.decision.review import Review
from reportgen.engine.aim import aim_of
from reportgen.engine.combine import with_added_models
from reportgen.engine.engine import Engine
from reportgen.engine.facts import facts_of
from reportgen.engine.functions import with_functions_tried
from reportgen.engine.score_measures import with_cutoffs
from reportgen.engine.study import study_all
from reportgen.engine.thresholds import choose_thresholds
from reportgen.execution import progress
from reportgen.inputs.branding import folder_hash, read_logo, read_stylesheet
from reportgen.inputs.run import Inputs, read_inputs
from reportgen.options.settings import Settings
from reportgen.options.values import Options
from reportgen.record.core import Document
from reportgen.record.decision_file import Combination
from reportgen.record.saved import Saved, seal
from reportgen.sections import assembly
from reportgen.sections.record import Record


def build_record(inputs: object, settings: Settings, base: Path = Path()) -> tuple[Saved[Record], pa.Table | None]:
    """Return the record, and the table for --errors if that is given. Relative paths are looked up under `base`."""
    document = _document(settings.options, base)
    # How BLAS splits a sum among its threads changes the last digits. Our own threads take its place.
    with ExitStack() as stack, ThreadpoolController().limit(limits=1, user_api="blas"):
        read = read_inputs(inputs, settings, stack, base)
        stack.callback(progress.expect_passes, 0)
        read, combinations = with_added_models(read)
        options = with_functions_tried(read.data, read.options)
        engine = _measure(read, options)
        review = _rank(engine, read, options, combinations)
        faults = findings.find(review, assembly.checks(of_choice=False), [])
        judged = requirements.judge_all(review, assembly.rule_scopes())
        advice = choice.choose(review, faults, judged)
        review = choice.about_the_choice(review, advice)
        record = assembly.assemble(review, advice, faults, read.provenance, document)
        return seal(record), engine.error_rows() if options.errors else None


def _measure(read: Inputs, options: Options) -> Engine:
    """Sort the scores, choose the thresholds, and count every model at them."""
    facts = facts_of(read.data, read.validation)
    validation = read.validation.data if read.validation else None
    aim = aim_of(read.data, options, validation is not None)
    promised = [name for name in read.in_use.promised if name in options.metrics] if read.in_use else []
    asked = assembly.what_to_ask(facts, aim, options, read.rules, promised)
    data = with_cutoffs(read.data, [options.metrics[name] for name in asked.names], options)
    studies = study_all(data, aim, options, asked)
    grids = {name: study.grids for name, study in studies.items()}
    thresholds = choose_thresholds(data, validation, grids, aim, options)
    return Engine(data, validation, facts, studies, thresholds, aim, asked, options)


def _rank(engine: Engine, read: Inputs, options: Options, combinations: list[Combination]) -> Review:
    assessment = engine.assessment()
    by_fold = engine.by_level("fold", list(dict.fromkeys([*assessment.comparisons, "precision", "recall"])))
    folds = [level for levels in by_fold.values() for level in levels]
    ranked = rankings.in_order(assessment.models, engine.aim.metric, engine.facts, options)
    return Review(
        engine=engine,
        options=options,
        rules=read.rules,
        ranked=ranked,
        as_given=engine.as_given(),
        subject=ranked[0],
        contests={name: rankings.contest(engine, assessment, folds, name, options) for name in assessment.comparisons},
        folds=folds,
        baseline=assessment.baseline,
        baseline_labels=assessment.baseline_answer,
        curves=read.curves,
        history=read.previous,
        doubts=read.provenance.plan.doubts,
        combinations={combination.name: combination for combination in combinations},
        in_use=read.in_use,
    )


def _document(options: Options, base: Path) -> Document:
    return Document(
        logo=read_logo(on_disk(base, options.logo)) if options.logo else None,
        stylesheet=read_stylesheet(on_disk(base, options.stylesheet)) if options.stylesheet else None,
        templates_sha256=folder_hash(Path(options.templates)) if options.templates else None,
    )
