import shutil

import pytest

_QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="package")
def browser():
    """The system's Chromium. It closes with this package, as Playwright keeps an event loop running until then."""
    path = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if path is None:
        pytest.skip("there is no Chromium on the PATH")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=120_000)  # The first run compiles the solver.
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=_QUIET)


@pytest.fixture
def bare_page(browser):
    with browser.new_context(viewport={"width": 1200, "height": 900}) as context:
        context.set_default_timeout(120_000)
        yield context.new_page()


@pytest.fixture
def page(bare_page, service):
    """A page that fails its test on any console error, alert, or request to another origin."""
    faults = []
    bare_page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    bare_page.on("pageerror", lambda error: faults.append(error))
    bare_page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    bare_page.on("request", lambda request: request.url.startswith(f"{service.url}/") or faults.append(request.url))
    yield bare_page
    assert faults == []
