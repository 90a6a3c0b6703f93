import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

BROWSER = os.environ.get("PLAINDX_BROWSER", "chromium")

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def no_spare_processes():
    """Each command that a test calls in this process would start its own, and they would stay until the last test."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("plaindx.analysis.warming.start_spares", lambda *_: None)
        yield


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets that PLAINDX_DATA names."""
    folder = os.environ.get("PLAINDX_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("PLAINDX_DATA does not name the folder of public data")
    return Path(folder)


@pytest.fixture(scope="module")
def browser():
    """Chromium, or the Firefox that PLAINDX_BROWSER names, such as `firefox-esr`."""
    if (program := shutil.which(BROWSER)) is None:
        pytest.skip(f"{BROWSER} is not on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        if "firefox" in BROWSER:
            yield playwright.firefox.launch(channel="moz-firefox", executable_path=program)
        else:
            yield playwright.chromium.launch(executable_path=program)
