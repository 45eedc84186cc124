"""Takes docs/images/chatbot.png from a running `make chatbot`: python tests/examples/screenshot.py URL PNG"""

import shutil
import sys

from playwright.sync_api import sync_playwright

url, picture = sys.argv[1:]
with sync_playwright() as playwright:
    browser = playwright.chromium.launch(
        executable_path=shutil.which("chromium"), args=["--disable-gpu", "--disable-quic"]
    )
    page = browser.new_page(viewport={"width": 1440, "height": 940}, device_scale_factor=1.5)
    page.goto(url)
    for number, suggestion in enumerate(["Ask for a copy", "Ask how to"]):
        page.get_by_role("button", name=suggestion).click()
        page.locator(".turn.finished").nth(number).wait_for(timeout=300_000)
    hidden = page.locator(".scroller").evaluate("box => box.scrollHeight - box.clientHeight")
    page.set_viewport_size({"width": 1440, "height": 940 + hidden})
    page.mouse.move(0, 0)
    page.wait_for_timeout(1000)  # for transitions
    page.screenshot(path=picture)
