import gc
import logging

import pytest
from hypothesis import HealthCheck, Phase, settings

gc.set_threshold(2_000_000)  # as the command does, which makes page layout a fifth quicker
settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    database=None,
    phases=[Phase.explicit, Phase.generate],
    max_examples=25,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1800000000")


@pytest.fixture(autouse=True)
def no_library_warnings(caplog):
    """WeasyPrint only logs the CSS or SVG that it cannot draw."""
    yield
    logged = [each for each in caplog.get_records("call") if each.levelno >= logging.WARNING]
    assert not [each.getMessage() for each in logged if each.name.startswith(("weasyprint", "matplotlib"))]
