"""The command line. Libraries are imported only once a command runs, so that --help is quick."""

import argparse
import io
import logging
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

from reportgen._util.errors import InputError, ReportgenError, did_you_mean, nearest
from reportgen._util.paths import readable
from reportgen._util.version import VERSION
from reportgen._util.wording import counted, listed, printable, quoted
from reportgen.execution import room
from reportgen.execution.console import showing_progress
from reportgen.execution.progress import log, stage
from reportgen.options.table import FLAGS, READING_OPTIONS, REPEATABLE, flag
from reportgen.render.formats import EXTENSIONS, HISTORY_EXTENSIONS

if TYPE_CHECKING:
    from reportgen.options.settings import Settings

DONE, OTHER_FAILURE, BAD_INPUT, NOT_MET = 0, 1, 2, 3
_EXIT_CODES = "exit codes: 0 done; 2 bad input or usage; 3 a rule or a verification failed; 1 anything else"
_COMMANDS = {
    "build": "compare saved predictions and write a report",
    "apply": "give a decision's answers for new predictions",
    "inspect": "show how the inputs would be read, and the flags that pin that reading",
    "render": "write a saved report in other formats, without the predictions",
    "verify": "check a saved report against its inputs and its own record",
    "history": "write one page of trends and builds for many saved reports",
}
_USAGE = {
    "build": "INPUT... [-o FILE]... [options]",
    "apply": "DECISION INPUT... -o FILE",
    "inspect": "INPUT... [options]",
    "render": "REPORT -o FILE...",
    "verify": "REPORT [--data DIR]",
    "history": "REPORT... -o FILE...",
}
_COMMON = (
    *("truth", "score", "positive", "cost_fp", "cost_fn", "optimize", "champion", "require", "slice", "decision"),
    *("in_use", "config"),
)
_JOBS = {
    "Columns": "To name the columns",
    "Reading": "To change how the files are read",
    "Comparing": "To change what is compared",
    "Thresholds": "To choose thresholds on other rows",
    "Diagnosis": "To find where a model fails",
    "Many classes": "To judge many classes, and list the errors",
    "Study design": "To say how the rows were sampled",
    "Validation": "To check drift and fairness",
    "Review": "To choose among the models, and compare with earlier builds",
    "Scale": "To read large inputs",
    "Document": "To shape the document",
}
_READING = ("build", "inspect")
_OPTIONS = {
    "build": tuple(FLAGS),
    "inspect": tuple(FLAGS),
    "apply": (*READING_OPTIONS, "quiet"),
    "render": ("detail", "word_template", "card", "decision", "templates", "quiet"),
    "verify": ("templates", "quiet"),
    "history": ("quiet",),
}
_EXAMPLES = {
    "build": """examples:
  reportgen build predictions/ --positive spam -o report.html -o report.pdf
  reportgen build old=v1.csv new=v2.csv --champion old --cost-fp 1 --cost-fn 8 --decision decision.json

The simplest input is one file for each model, with the columns y_true and y_score,
y_pred or proba_<class>, and an optional id.""",
    "apply": "example:\n  reportgen apply decision.json new_scores.parquet -o answers.parquet",
    "inspect": "example:\n  reportgen inspect predictions/ --labels truth.csv",
    "render": "example:\n  reportgen render report.pdf -o report.html -o summary.md",
    "verify": "example:\n  reportgen verify report.pdf --data path/to/project",
    "history": "example:\n  reportgen history archive/ -o archive/index.html",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See `{self.prog} --help`.")


class _LastWins(argparse.Action):
    """Keeps the last value of a repeated flag, with a notice. Scripts override a default that way."""

    def __call__(self, _: object, parsed: argparse.Namespace, value: object, name: str | None = None) -> None:
        if (earlier := getattr(parsed, self.dest)) not in (None, value):
            notice = f"{name} was given more than once: {quoted(value)} replaces {quoted(earlier)}."
            parsed.notices = (*getattr(parsed, "notices", ()), notice)
        setattr(parsed, self.dest, value)


def _parser(command: str | None) -> _Parser:
    settings: dict[str, Any] = {"formatter_class": argparse.RawDescriptionHelpFormatter, "allow_abbrev": False}
    if command is None:
        commands = "\n".join(f"  {name:<9}{purpose}" for name, purpose in _COMMANDS.items())
        description = (
            f"Compare classifiers from their saved predictions in one HTML or PDF report.\n\ncommands:\n{commands}"
        )
        parser = _Parser(
            "reportgen",
            "reportgen COMMAND [--help] ...",
            description,
            f"{_EXAMPLES['build']}\n\n{_EXIT_CODES}",
            **settings,
        )
        parser.add_argument("--version", action="version", version=f"reportgen {VERSION}")
        return parser
    parser = _Parser(
        f"reportgen {command}",
        f"%(prog)s {_USAGE[command]}",
        f"{_COMMANDS[command].capitalize()}.\n\n{_EXAMPLES[command]}",
        _EXIT_CODES,
        **settings,
    )
    if command == "apply":
        parser.add_argument("decision", type=Path, metavar="DECISION", help="a decision file, or a saved report")
        parser.add_argument("inputs", nargs="+", metavar="INPUT", help="a file, a folder of files, or NAME=PATH")
        parser.add_argument("-o", "--output", type=Path, required=True, metavar="FILE", help=".csv or .parquet")
        _add_options(parser, _OPTIONS[command])
        return parser
    if command in _READING:
        parser.add_argument("inputs", nargs="*", metavar="INPUT", help="a file, a folder of files, or NAME=PATH")
    elif command == "history":
        parser.add_argument(
            "reports", nargs="+", type=Path, metavar="REPORT", help="a saved report, or a folder of them"
        )
    else:
        parser.add_argument("report", type=Path, metavar="REPORT", help="a report saved as .html, .pdf or .json")
    if command == "verify":
        parser.add_argument(
            "--data", type=Path, default=Path(), metavar="DIR", help="where the recorded paths start (default: here)"
        )
    else:  # inspect takes -o and writes nothing, so that one word turns a build into it
        extensions = HISTORY_EXTENSIONS if command == "history" else EXTENSIONS
        endings = listed((f".{extension}" for extension in extensions), 20, "or")
        default = " (default report.html)" if command == "build" else ""
        parser.add_argument(
            "-o",
            "--output",
            action="extend",
            nargs=1 if command in _READING else "+",
            required=command == "history",
            metavar="FILE",
            help=argparse.SUPPRESS if command == "inspect" else f"{endings}; repeatable{default}",
        )
    _add_options(parser, _OPTIONS[command])
    return parser


def _add_options(parser: _Parser, names: Sequence[str]) -> None:
    """Add flags under the heading of their job, with those that most builds need first."""
    common = [name for name in _COMMON if name in names] if len(names) > len(_COMMON) else []
    groups: dict[str, argparse._ArgumentGroup] = {}
    for name in dict.fromkeys([*common, *names]):
        declared = FLAGS[name]
        title = "Most builds need only these" if name in common else _JOBS[declared.group]
        if len(names) <= len(_COMMON) or name == "quiet":
            title = "Further options"
        if title not in groups:
            groups[title] = parser.add_argument_group(title)
        if not declared.metavar:
            groups[title].add_argument(flag(name), action="store_true", default=None, help=declared.help)
            continue
        repeatable = name in REPEATABLE
        groups[title].add_argument(
            flag(name),
            action="append" if repeatable else _LastWins,
            type=str if declared.is_path else readable,
            metavar=declared.metavar,
            help=declared.help.replace("%", "%%") + ("; repeatable" if repeatable else ""),
        )


def _parse(arguments: list[str]) -> tuple[str, dict[str, Any]]:
    command = arguments[0] if arguments and arguments[0] in _COMMANDS else None
    parser = _parser(command)
    if command is None:
        parser.parse_known_args(arguments)
        if not arguments:
            parser.print_help(sys.stderr)
            raise SystemExit(BAD_INPUT)
        raise InputError(f"There is no command {quoted(arguments[0])}. {nearest(arguments[0], _COMMANDS, 'commands')}")
    parsed, unknown = parser.parse_known_intermixed_args(arguments[1:])
    if unknown:
        hint = did_you_mean(unknown[0].partition("=")[0], map(flag, FLAGS)) if command in _READING else ""
        raise InputError(f"{quoted(unknown[0])} is not understood here. {hint}See `{parser.prog} --help`.")
    return command, vars(parsed)


def main(arguments: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    # A cancelled CI job, or a closed terminal, cleans up as Ctrl-C does. Under nohup that signal stays ignored.
    signals = [signum for signum in signal.Signals if signum.name in ("SIGTERM", "SIGHUP")]
    handlers = {
        signum: signal.signal(signum, signal.default_int_handler) for signum in signals if not signal.getsignal(signum)
    }
    try:
        command, given = _parse(list(sys.argv[1:] if arguments is None else arguments))
        room.check_limits()
        with showing_progress():
            if given["quiet"]:
                log.setLevel(logging.WARNING)
            commands = {
                "build": _build,
                "apply": _apply,
                "inspect": _inspect,
                "render": _render,
                "verify": _verify,
                "history": _history,
            }
            return commands[command](given)
    except ReportgenError as error:
        return _fail(str(error), BAD_INPUT if isinstance(error, InputError) else OTHER_FAILURE)
    except KeyboardInterrupt:
        return _fail("Interrupted; no partial file was left.", OTHER_FAILURE)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python complains again as it exits
        return OTHER_FAILURE
    except Exception as error:
        if limit := room.as_a_limit(error):
            return _fail(str(limit), OTHER_FAILURE)
        if not isinstance(error, OSError):
            raise
        return _fail(f"{error.filename or 'The system'}: {error.strerror or error}.", OTHER_FAILURE)
    finally:
        for signum, handler in handlers.items():
            signal.signal(signum, handler)


def run() -> int:
    """Run the installed command."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # we use one anyway, and the others spin as they start
    return main()


def _fail(message: str, code: int) -> int:
    print("error: " + "\n".join(map(printable, message.split("\n"))), file=sys.stderr)
    return code


def _settings(given: dict[str, Any]) -> "Settings":
    from reportgen.options.settings import settle
    from reportgen.shipping.in_use import take_over

    inputs, outputs, notices = given.pop("inputs"), given.pop("output"), given.pop("notices", ())
    settings = settle(given, take_over)
    if settings.options.quiet:
        log.setLevel(logging.WARNING)
    return replace(settings, inputs=inputs or settings.inputs, outputs=outputs or settings.outputs, notices=notices)


def _inspect(given: dict[str, Any]) -> int:
    from reportgen.inputs.run import read_inputs
    from reportgen.render.plan import plan_table

    settings = _settings(given)
    with ExitStack() as stack:
        read = read_inputs(settings.inputs, settings, stack)
    stage("")
    data = read.data
    positive = None if data.positive is None else data.classes[data.positive]
    models = list(dict.fromkeys(model.algorithm for model in data.models))
    print(plan_table(read.provenance, models, data.rows, data.classes, positive))
    return DONE


def _build(given: dict[str, Any]) -> int:
    from reportgen.api import build
    from reportgen.render import terminal, writing

    settings = _settings(given)
    outputs = [Path(path) for path in settings.outputs or ["report.html"]]
    documents, errors = build(None, settings, outputs)
    if settings.options.quiet:  # otherwise these findings lead the summary
        for finding in documents.record.findings:
            if finding.code == "uncertain_reading":
                log.warning(f"{finding.message} {finding.action}")
    for line in terminal.as_read(documents):
        log.info(line)
    writing.write(documents, outputs, _path(settings.options.card), _path(settings.options.decision), errors)
    if not settings.options.quiet:
        print(terminal.summary(documents), flush=True)
    failures = terminal.failures(documents)
    return _fail("\n".join(failures), NOT_MET) if failures else DONE


def _apply(given: dict[str, Any]) -> int:
    from reportgen.shipping import answer_file
    from reportgen.shipping.applying import answers
    from reportgen.shipping.in_use import read_decision

    path, inputs, decision = given["output"], given["inputs"], read_decision(given["decision"])
    answer_file.check_path(path, inputs)
    batches = answers(decision, inputs, {name: given[name] for name in READING_OPTIONS})
    rows = answer_file.write((batch.table for batch in batches), path)
    log.info(f"Wrote the answers of {decision.model} for {counted(rows, 'row')} to {path}")
    return DONE


def _render(given: dict[str, Any]) -> int:
    from reportgen.api import opened
    from reportgen.render import writing

    if not (given["output"] or given["card"] or given["decision"]):
        raise InputError("There is nothing to write. Give -o FILE, --card FILE or --decision FILE.")
    documents = opened(given["report"], given["templates"], given["detail"], given["word_template"])
    outputs = [Path(path) for path in given["output"] or []]
    writing.write(documents, outputs, _path(given["card"]), _path(given["decision"]), {})
    return DONE


def _path(given: str | None) -> Path | None:
    return Path(given) if given else None


def _history(given: dict[str, Any]) -> int:
    from reportgen.history import page as history

    summary = history.write(given["reports"], [Path(path) for path in given["output"]])
    if not given["quiet"]:
        print(summary, flush=True)
    return DONE


def _verify(given: dict[str, Any]) -> int:
    from reportgen.verify.run import verify

    outcome = verify(given["report"], given["data"], _path(given["templates"]))
    stage("")
    lines = [] if given["quiet"] else [f"Checked {line}" for line in outcome.checked]
    lines += [f"Could not check {line}" for line in outcome.unchecked]
    lines += [f"DIFFERS: {line}" for line in outcome.differences]
    if not outcome.recomputed:
        lines.append("No number was recomputed, so the figures are NOT verified.")
    for line in lines:
        print(printable(line))
    if outcome.differences:
        return _fail(f"{given['report']} failed verification: {outcome.differences[0]}", NOT_MET)
    return DONE
