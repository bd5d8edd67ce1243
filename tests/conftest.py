import os

os.environ |= {"MLFLOW_DISABLE_TELEMETRY": "true", "DVC_NO_ANALYTICS": "1"}

import pytest
from hypothesis import settings
from support import chromium

settings.register_profile("quick", max_examples=60, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


def pytest_collection_modifyitems(items):
    """Tests that start other programs go first, so that the quick ones fill the workers' last minute."""
    slow = ("project/", "test_text_model", "cli/", "tracking/", "test_executors")
    items.sort(key=lambda item: not any(part in item.path.as_posix().rpartition("/tests/")[2] for part in slow))


@pytest.fixture(autouse=True)
def own_store(monkeypatch):
    for name in ("MLFLOW_TRACKING_URI", "MLFLOW_REGISTRY_URI"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def page():
    """A page in a real browser, which can reach only loopback and files."""
    if not chromium():
        pytest.skip("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        arguments = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        browser = playwright.chromium.launch(executable_path=chromium(), args=arguments)
        yield browser.new_page(viewport={"width": 1500, "height": 950})
        browser.close()
