"""The processes that draw for the command change no byte, and none stays behind."""

import os
import select
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import binary, run

import reportgen
from reportgen.cli import main

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the command forks only on Linux")
COMMAND = """
import os, signal, sys
from reportgen.cli import run
os.sched_getaffinity = lambda _: range(3)
{mishap}
code = run()
print(code, *sorted({{"matplotlib.figure", "weasyprint"}} & sys.modules.keys()))
"""
NO_FORK = "def fork(): raise BlockingIOError\nos.fork = fork"
HELPERS_DIE = "import reportgen.cli as cli\ndef die(_): os._exit(1)\ncli._load_for_drawing = die"


@pytest.fixture(autouse=True)
def saved_report(in_scratch_folder):
    reportgen.evaluate(binary(), section="curves").write("r.json")


def render(mishap, *outputs, **how):
    command = [sys.executable, "-c", COMMAND.format(mishap=mishap), "render", "r.json", "--quiet", "-o", *outputs]
    return subprocess.run(command, capture_output=True, text=True, **how)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("mishap", "kinds", "printed"),
    [
        ("", ["html", "pdf"], "0"),
        (NO_FORK, ["html"], "0 matplotlib.figure"),
        (HELPERS_DIE, ["html"], "0 matplotlib.figure"),
    ],
    ids=["all is well", "no fork", "helpers die"],
)
def test_the_files_are_those_that_one_process_writes(mishap, kinds, printed):
    done = render(mishap, *(f"command.{kind}" for kind in kinds))
    assert (done.stdout.strip(), done.stderr) == (printed, "")
    reportgen.load("r.json").write(*(f"library.{kind}" for kind in kinds))
    for kind in kinds:
        assert Path(f"command.{kind}").read_bytes() == Path(f"library.{kind}").read_bytes()


def test_a_history_is_the_one_that_one_process_writes():
    Path("archive").mkdir()
    for at in range(30):
        Path(f"archive/{at}.json").write_bytes(Path("r.json").read_bytes()[: -9 if at == 27 else None])
    assert run("history", "archive", "-o", "command.json").returncode == 0
    assert main(["history", "archive", "-o", "library.json"]) == 0
    assert Path("command.json").read_text() == Path("library.json").read_text()
    assert "archive/27.json" in Path("command.json").read_text()


def test_an_error_in_a_helper_reaches_the_user_in_the_usual_words():
    Path("s.css").write_text("h1 { background: url(logo.png) }")
    reportgen.evaluate(binary(), section="methods", stylesheet="s.css").write("r.json")
    done = render("", "r.pdf")
    assert done.stdout.startswith("2")
    assert done.stderr.startswith("error: The stylesheet, logo or a template refers to another file")


def test_no_helper_outlives_a_killed_command():
    kill = "import reportgen.render.output as output\noutput.write_all = lambda _: os.kill(os.getpid(), signal.SIGKILL)"
    ended, held = os.pipe()  # every helper inherits one end, so the other ends when the last of them does
    assert render(kill, "r.html", pass_fds=[held]).returncode == -9
    os.close(held)
    assert select.select([ended], [], [], 60)[0]
    os.close(ended)
