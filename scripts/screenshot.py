"""python scripts/screenshot.py [CATALOG [FOLDER [SOURCE]]]: logs in to Neo4j Browser, and takes its pictures.

It renews docs/browser.png from the catalog of `make demo`. With a FOLDER, it draws each ready query there instead.
It needs Chromium on the PATH, and Playwright (`make picture` installs that).
"""

import re
import shutil
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

PICTURE = Path(__file__).parent.parent / "docs" / "browser.png"
PROMPT = "refund Ada's last order"
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"]
CLIPBOARD = ["clipboard-read", "clipboard-write"]
SETTLE_MILLISECONDS = 4000  # the nodes move until their forces balance


def toolpath(*arguments):
    command = [sys.executable, "-m", "toolpath", *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def log_in(page, shown):
    """With nothing but what `toolpath browse` printed."""
    page.goto(re.search(r"Neo4j Browser: (\S+)", shown)[1])
    page.get_by_test_id("password").fill(re.search(r"Password: (\S+)", shown)[1])
    page.get_by_test_id("connect").click()
    page.get_by_text("The services and the keys").wait_for()


def paste(page, query):
    page.evaluate("text => navigator.clipboard.writeText(text)", query)
    page.locator("#monaco-main-editor").click()
    page.keyboard.press("Control+V")


def draw(page, path):
    """Runs what is in the editor."""
    page.get_by_test_id("editor-Run").click()
    page.wait_for_timeout(1000)  # until the new frame is the first
    frame = page.get_by_test_id("frame").first
    frame.locator("svg.neod3viz").wait_for()
    page.wait_for_timeout(SETTLE_MILLISECONDS)
    for panel in frame.get_by_title(re.compile("collapse the node properties", re.IGNORECASE)).all():
        panel.click()
    frame.get_by_label("zoom-to-fit").click()
    page.wait_for_timeout(1000)
    frame.screenshot(path=path)


def main(catalog="demo", folder=None, source=None):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE)
        page = browser.new_page(viewport={"width": 1200, "height": 800}, permissions=CLIPBOARD)
        log_in(page, toolpath("browse", "--no-open", "-c", catalog, *(["--source", source] if source else [])))
        if folder is None:
            explained = toolpath("plan", PROMPT, "--explain", "-c", catalog)
            paste(page, explained.partition("(toolpath browse):\n")[2])
            draw(page, PICTURE)
            return
        page.screenshot(path=Path(folder, "0.png"))
        for number, card in enumerate(page.locator("pre.runnable").all(), 1):
            card.click()
            draw(page, Path(folder, f"{number}.png"))


if __name__ == "__main__":
    main(*sys.argv[1:])
