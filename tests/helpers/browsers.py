"""Opens pages in real browsers. A script error, or a request for anything but the page itself, fails the test.

    page = open_page("report.html")          # Chromium: a Playwright page
    driver = open_in_firefox("report.html")  # Firefox: a Selenium driver, as Playwright cannot drive a stock Firefox
    check_accessibility(page)                # or driver

Each browser starts once, when a test first needs it.
"""

import os
from pathlib import Path

import pytest
from playwright.sync_api import Page, sync_playwright
from selenium import webdriver
from selenium.webdriver.firefox.service import Service

DESKTOP = {"width": 1280, "height": 800}
PHONE = {"width": 360, "height": 700}

_QUIET_FIREFOX = {
    "app.normandy.enabled": False,
    "app.update.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "toolkit.telemetry.enabled": False,
}
# Firefox reports no request for a file, so the page itself is watched for what it loads, or fails to.
_WATCH_FIREFOX = """() => {
    const note = text => console.error(text);
    const address = event => event.target.src || event.target.href || "";
    const noteRequest = event => /^(file|https?):/.test(address(event)) && note("Requested " + address(event));
    document.addEventListener("load", noteRequest, true);
    document.addEventListener("error", noteRequest, true);
    document.addEventListener("securitypolicyviolation", event => note("Blocked " + event.blockedURI));
    addEventListener("error", event => note(event.message));
    addEventListener("unhandledrejection", event => note(event.reason));
    window.trouble = [];
    console.error = (...words) => window.trouble.push(words.join(" "));
}"""
_FIREFOX_TROUBLE = "return [...window.trouble, ...performance.getEntriesByType('resource').map(entry => entry.name)]"
_RUN_AXE = """window.axe.run({preload: false, resultTypes: ["violations"]}).then(result => result.violations
    .filter(finding => ["serious", "critical"].includes(finding.impact))
    .map(finding => `${finding.id}: ${finding.nodes[0].html} ${finding.nodes[0].failureSummary}`))"""


@pytest.fixture(scope="session")
def chromium(tool):
    program = tool("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-background-networking"])


@pytest.fixture
def open_page(chromium):
    page = chromium.new_page(viewport=DESKTOP)
    page.set_default_timeout(15_000)
    opened, trouble = set(), []

    def note_request(request):
        if request.url not in opened and not request.url.startswith("blob:"):
            trouble.append(f"Requested {request.url}")

    def note_message(message):
        if message.type in ("error", "warning", "assert"):
            trouble.append(message.text)

    page.on("pageerror", lambda error: trouble.append(str(error)))
    page.on("console", note_message)
    page.on("request", note_request)

    def visit(path):
        address = Path(path).resolve().as_uri()
        opened.add(address)
        page.goto(address)
        return page

    yield visit
    page.context.close()
    assert trouble == []


@pytest.fixture(scope="session")
def firefox(tool):
    options = webdriver.FirefoxOptions()
    options.binary_location = str(tool("firefox-esr"))
    options.add_argument("-headless")
    options.enable_bidi = True
    for name, value in _QUIET_FIREFOX.items():
        options.set_preference(name, value)
    # Given the driver's path, Selenium downloads nothing and sends no statistics.
    service = Service(str(tool("geckodriver")), env={**os.environ, "MOZ_CRASHREPORTER_DISABLE": "1"})
    with webdriver.Firefox(options=options, service=service) as driver:
        driver.script.pin(_WATCH_FIREFOX)
        yield driver


@pytest.fixture
def open_in_firefox(firefox):
    trouble = []

    def leave():
        if firefox.current_url.startswith("file:"):
            trouble.extend(firefox.execute_script(_FIREFOX_TROUBLE))
            firefox.get("about:blank")

    def visit(path, size=DESKTOP):
        leave()
        firefox.browsing_context.set_viewport(context=firefox.current_window_handle, viewport=size)
        firefox.get(Path(path).resolve().as_uri())
        return firefox

    yield visit
    leave()
    assert trouble == []


@pytest.fixture(scope="session")
def check_accessibility(tool):
    """Fails on a serious or critical finding of axe-core, in the page as it stands."""
    axe = (tool("axe-core") / "axe.min.js").read_text(encoding="utf-8")

    def check(page):
        if isinstance(page, Page):
            findings = page.evaluate(f"() => {{ {axe}; return {_RUN_AXE} }}")
        else:
            findings = page.execute_script(f"{axe}; return {_RUN_AXE}")
        assert not findings, "\n".join(findings)

    return check
