"""The installed command: exit codes, streams, configuration, reproducibility and verification."""

import dataclasses
import errno
import inspect
import json
import os
import pydoc
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from helpers import binary, csv, pdf_pages, record, refusal, run, write
from pypdf import PdfWriter
from pypdf.annotations import FreeText

import reportgen
from reportgen.cli import main
from reportgen.options.table import FLAGS, OptionTable, flag

KINDS = ("html", "pdf", "json", "md")


def outputs(stem, kinds=KINDS):
    return [part for kind in kinds for part in ("-o", f"{stem}.{kind}")]


def contents(stem):
    return {kind: Path(f"{stem}.{kind}").read_bytes() for kind in KINDS}


def saved(path="r.json"):
    return json.loads(Path(path).read_text("utf-8"))


@pytest.fixture(autouse=True)
def predictions(in_scratch_folder):
    binary().assign(id=range(400), s=list("ab") * 200).to_csv("p.csv", index=False)


def test_results_go_to_stdout_and_notices_to_stderr():
    done = run("build", "p.csv")
    assert done.returncode == 0
    assert done.stdout.startswith("Use good, and flag")
    assert done.stderr == "Read 2 models on 400 rows.\nWrote report.html\n"
    assert Path("report.html").exists()
    quiet = run("build", "p.csv", "--quiet", "-o", "r.json")
    assert (quiet.stdout, quiet.stderr) == ("", "")


def test_help_lists_every_option_and_loads_no_library():
    text = run("build", "--help").stdout
    assert not [name for name in FLAGS if flag(name) not in text]
    loaded = run("--help", PYTHONPROFILEIMPORTTIME="1").stderr
    assert "reportgen.cli" in loaded
    assert "numpy" not in loaded


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["biuld"], "Did you mean 'build'"),
        (["build"], "no predictions"),
        (["build", "p.csv", "--treshold", "0.4"], "Did you mean '--threshold'"),
        (["build", "p.cvs"], "Did you mean 'p.csv'"),
        (["build", "p.csv", "-o", "r.rtf"], ".html, .json"),
        (["build", "p.csv", "--confidence", "95"], "--confidence"),
        (["build", "p.csv", "--seed", "x"], "seed"),
        (["build", "p.csv", "--optimize", "cost"], "--cost-fp"),
        (["build", "p.csv", "--require", "g3>=0.5"], "no metric 'g3'"),
        (["render", "p.csv", "-o", "r.html"], "not a reportgen report"),
    ],
)
def test_bad_usage_exits_2(arguments, said, capsys):
    assert main(arguments) == 2
    assert said in capsys.readouterr().err
    assert [path.name for path in Path().iterdir()] == ["p.csv"]


def test_a_failed_rule_exits_3_after_writing():
    rules = ["f1>=0.99", "recall.worst_slice>=0.1", "f1.vs_champion.low>=-0.01", "recall[1].low>=0.1"]
    options = ["--slice", "s", "--champion", "fair", "--section", "findings"]
    done = run("build", "p.csv", *options, *(f"--require={rule}" for rule in rules), *outputs("r"))
    assert done.returncode == 3
    assert [each["passed"] for each in saved()["requirements"]] == [False, True, True, True]
    assert "good fails f1>=0.99" in pdf_pages("r.pdf")[0]
    assert "| Failed |" in Path("r.md").read_text("utf-8")
    assert (
        run(
            "build", "p.csv", "--previous", "r.pdf", "--require", "roc_auc.vs_previous>=0", "-o", "next.html"
        ).returncode
        == 0
    )
    assert "The test set is the same" in Path("next.html").read_text("utf-8")


def test_config():
    write(
        "conf/r.toml",
        'inputs = ["../p.csv"]\noutput = "out.json"\nrank-by = "mcc"\ntitle = "File"\nthreshold = { good = 0.3'
        ' }\n[metadata]\ncommit = "abc"\nrun = 7\n',
    )
    assert run("build", "--config", "conf/r.toml", "--title", "Flag").returncode == 0
    found = saved("conf/out.json")
    options = found["provenance"]["options"]
    assert (found["rank_by"], found["models"][0]["threshold"], options["title"], options["metadata"]) == (
        "mcc",
        0.3,
        "Flag",
        {"commit": "abc", "run": "7"},
    )
    assert "Did you mean 'title'" in refusal("p.csv", config=write("r.toml", 'titel = "x"'))
    assert "r.toml: key 'seed'" in refusal("p.csv", config=write("r.toml", 'seed = "x"'))
    assert "line 1" in refusal("p.csv", config=write("r.toml", "title = \n"))
    assert "Did you mean 'positive'" in refusal("p.csv", postive=1)


@pytest.mark.slow
def test_same_bytes_in_any_environment_and_from_any_saved_format(tmp_path):
    write("rc/matplotlibrc", "font.size: 30\nlines.linewidth: 9\nsvg.hashsalt: other\nsavefig.bbox: tight\n")
    arguments = ["build", "p.csv", "--slice", "s", "--title", "Prüfung"]
    assert run(*arguments, *outputs("a"), PYTHONHASHSEED="1", TZ="UTC").returncode == 0
    elsewhere = {
        "PYTHONHASHSEED": "2",
        "TZ": "Asia/Tokyo",
        "LC_ALL": "C",
        "PYTHONUTF8": "0",
        "PYTHONCOERCECLOCALE": "0",
        "MATPLOTLIBRC": "rc",
    }
    assert run(*arguments, *outputs("deep/b"), **elsewhere).returncode == 0
    assert contents("a") == contents("deep/b")
    assert str(tmp_path).encode() not in contents("a")["html"]
    Path("p.csv").unlink()
    for kind in ("html", "pdf", "json"):
        assert run("render", f"a.{kind}", *outputs(f"from_{kind}"), SOURCE_DATE_EPOCH="5").returncode == 0
        assert contents(f"from_{kind}") == contents("a")


def test_results_do_not_depend_on_the_number_of_threads(monkeypatch):
    data = binary(60_000, a=1, b=2, c=3).assign(w=lambda table: table.a + 2, s=list("ab") * 30_000)
    found = []
    for cores in (1, 4):
        monkeypatch.setattr("reportgen.execution.threads.cpu_count", lambda cores=cores: cores)
        found.append(reportgen.evaluate(data, weight="w", slice="s").to_dict())
    assert found[0] == found[1]


def test_names_survive_an_ascii_locale():
    files = [csv(f"{name}.csv", y_true="猫 犬", y_score=".9 .1") for name in ("猫", "b")]
    done = run(
        "build",
        *files,
        "--positive",
        "猫",
        "--champion",
        "猫",
        "-o",
        "r.json",
        LC_ALL="C",
        PYTHONUTF8="0",
        PYTHONCOERCECLOCALE="0",
    )
    assert "\n猫 " in done.stdout
    assert run("verify", "r.json", LC_ALL="C", PYTHONUTF8="0", PYTHONCOERCECLOCALE="0").returncode == 0


def test_without_pango_the_other_formats_are_written():
    write("shadow/weasyprint/__init__.py", "print('advice'); raise OSError('cannot load library libpango')")
    done = run("build", "p.csv", "-o", "r.pdf", "-o", "r.json", PYTHONPATH="shadow")
    assert (done.returncode, Path("r.json").exists(), Path("r.pdf").exists()) == (1, True, False)
    assert "apt-get install libpango-1.0-0" in done.stderr
    assert "advice" not in done.stdout


def test_a_pdf_needs_no_system_font(tmp_path):
    config = tmp_path / write("fonts.conf", "<fontconfig></fontconfig>")
    assert run("build", "p.csv", "--section", "methods", "-o", "r.pdf", FONTCONFIG_FILE=str(config)).returncode == 0
    assert "Use good" in pdf_pages("r.pdf")[0]


@pytest.mark.parametrize("failure", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
def test_a_full_disk_or_ctrl_c_leaves_no_partial_file(failure, monkeypatch):
    calls = []

    def second_fails(_):
        calls.append(1)
        if len(calls) == 2:
            raise failure

    monkeypatch.setattr(os, "fsync", second_fails)
    assert main(["build", "p.csv", "-o", write("r.json", "older"), "-o", "r.md"]) == 1
    assert sorted(path.name for path in Path().iterdir()) == ["p.csv", "r.json"]
    assert Path("r.json").read_text() == "older"


def test_an_input_is_never_overwritten():
    binary().to_json("p.json", orient="records")
    before = Path("p.json").read_bytes()
    assert main(["build", "p.json", "-o", "p.json"]) == 2
    assert Path("p.json").read_bytes() == before


def test_a_long_run_shows_its_stages():
    script = (
        "import sys; from reportgen import cli; from reportgen.execution import console; console._PATIENCE_IN_A_LOG"
        " = 0;"
        " cli.main(['build', 'p.csv', '-o',"
        " 'r.json'])"
    )
    assert (
        "Ranking the scores ...\n"
        in subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr
    )


@pytest.mark.slow
def test_verify():
    binary(seed=1).to_csv("v.csv", index=False)
    reportgen.evaluate("p.csv", validation="v.csv", slice="s", section="errors").write("r.html", "r.pdf", "r.json")
    Path("moved").mkdir()
    for name in ("p.csv", "v.csv"):
        shutil.move(name, "moved")
    for kind in ("html", "pdf", "json"):
        done = run("verify", f"r.{kind}", "--data", "moved")
        assert done.returncode == 0
        assert "Checked every number" in done.stdout
        assert "Could not" not in done.stdout
    missing = run("verify", "r.json")
    assert missing.returncode == 3
    assert "p.csv is missing" in missing.stdout
    write("moved/v.csv", Path("moved/v.csv").read_text() + "1,0.5,0.5\n")
    assert "v.csv has changed" in run("verify", "r.json", "--data", "moved").stdout


def test_verify_catches_edits(capsys):
    report = reportgen.evaluate("p.csv", section=["errors", "methods"], threshold=0.5)
    report.write("r.html", "r.pdf", "r.json")
    figure = f"{report.leaderboard().f1[0]:.3f}"
    write("r.html", Path("r.html").read_text("utf-8").replace(f'"strong">{figure}', '"strong">0.999'))
    edited = saved()
    edited["models"][1]["metrics"]["f1"]["value"] = 0.99
    write("r.json", json.dumps(edited))
    pdf = PdfWriter(clone_from="r.pdf")
    del pdf.pages[1]
    pdf.write("r.pdf")
    for kind, said in (
        ("html", f"shows '0.999' where its record gives '{figure}'"),
        ("json", "models[fair].metrics.f1.value is 0.99"),
        ("pdf", "where its record gives"),
    ):
        assert main(["verify", f"r.{kind}"]) == 3
        assert said in capsys.readouterr().out


def test_verify_allows_for_another_font_subsetter(monkeypatch, caplog):
    report = reportgen.evaluate("p.csv", section="errors")
    report.write("usual.pdf")
    with monkeypatch.context() as patched:
        patched.setattr("weasyprint.pdf.fonts.harfbuzz_subset", None)
        report.write("r.pdf")
    caplog.clear()  # WeasyPrint warns of the missing library
    assert Path("r.pdf").read_bytes() != Path("usual.pdf").read_bytes()
    assert main(["verify", "r.pdf"]) == 0
    annotated = PdfWriter("r.pdf", incremental=True)
    annotated.add_annotation(0, FreeText(text="0.999", rect=(100, 600, 160, 620)))
    annotated.write("annotated.pdf")
    assert main(["verify", "annotated.pdf"]) == 3


def test_verify_says_what_it_could_not_check(capsys):
    reportgen.evaluate(binary(), section="errors").write("r.html")
    write("r.html", Path("r.html").read_text("utf-8").replace("reportgen layout ", "reportgen layout 9"))
    assert main(["verify", "r.html"]) == 0
    said = capsys.readouterr().out
    assert "Could not check the numbers" in said
    assert "Could not check the rest of the visible document" in said


def test_an_input_is_not_overwritten_from_another_folder(monkeypatch):
    binary().to_json("p.json", orient="records")
    assert main(["build", "p.json", "-o", "r.json"]) == 0
    write("p.json", "[]")  # it is protected even if it has changed since
    Path("sub").mkdir()
    monkeypatch.chdir("sub")
    assert main(["render", "../r.json", "-o", "../p.json"]) == 2
    assert Path("../p.json").read_text() == "[]"
    assert main(["render", "../r.json", "-o", "p.json"]) == main(["render", "../r.json", "-o", "p.json"]) == 0


def test_awkward_outputs(capsys):
    Path(write("r.json", "older")).chmod(0o640)
    assert main(["build", "p.csv", "-o", "r.json", "-o", "sub/../r.json"]) == 0
    assert Path("r.json").stat().st_mode & 0o777 == 0o640
    assert not list(Path().glob(".reportgen*"))
    Path("loop.json").symlink_to("loop.json")
    assert main(["build", "p.csv", "-o", "loop.json"]) == 2
    assert "Give another path" in capsys.readouterr().err


def test_a_read_only_folder_is_not_called_full(monkeypatch, capsys):
    def refuse(_):
        raise OSError(errno.EROFS, "Read-only file system")

    monkeypatch.setattr(os, "fsync", refuse)
    assert main(["build", "p.csv", "-o", "r.json"]) == 1
    assert "a folder that you may write to" in capsys.readouterr().err


def test_evaluate_shows_every_option():
    names = [each.name for each in dataclasses.fields(OptionTable)]
    assert list(inspect.signature(reportgen.evaluate).parameters) == ["inputs", *names, "cv", "save_predictions"]
    assert f"cost_fp: {FLAGS['cost_fp'].help}" in pydoc.render_doc(reportgen.evaluate)


@pytest.mark.parametrize("name", ["m.csv", "m.parquet"])
def test_the_command_reads_without_pandas_what_python_reads_with_it(name):
    times = pd.date_range("2026-01-01 00:00:00.000000001", periods=400, freq="D", tz="Asia/Tokyo")
    table = binary().assign(id=[f"r{at}" for at in range(400)], at=times, month=times.tz_localize(None).to_period("M"))
    table.to_csv(name, index=False) if name == "m.csv" else table.to_parquet(name)
    assert (
        run(
            "build", name, "--time", "at", "--slice", "month", "--errors", "e.csv", "--keep", "at", "-o", "r.json"
        ).returncode
        == 0
    )
    found = record(name, time="at", slice="month", errors="again.csv", keep="at")
    assert (reportgen.load("r.json").to_dict(), Path("e.csv").read_text()) == (found, Path("again.csv").read_text())
