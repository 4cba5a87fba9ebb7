"""Takes the pictures in docs/images from the demo. It needs the extra `test`, and Chromium.

python scripts/screenshots.py
"""

import re
import shutil
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import Page, expect, sync_playwright

ROOT = Path(__file__).parents[1]
GATHERING_MS = 240_000


def take_pictures(page: Page, address: str) -> None:
    def save(name: str) -> None:
        page.wait_for_load_state("networkidle")
        page.screenshot(path=ROOT / "docs/images" / f"{name}.png")

    save("home")
    page.goto(f"{address}add")
    page.locator("#add input[type=file]").set_input_files(ROOT / "samples/earlier/northlight.xml")
    expect(page.get_by_role("region", name="Preview")).to_contain_text("EUR")
    save("add")
    page.goto(f"{address}sites/northlight/schema?format=html")
    save("dictionary")
    page.goto(f"{address}sites/trodel/extractor")
    page.wait_for_timeout(4000)
    save("teaching")
    page.goto(f"{address}changes")
    save("changes")
    page.goto(f"{address}products?q=kettle")
    page.get_by_role("link", name="Compare").first.click()
    page.evaluate("scrollTo(0, 0)")
    save("product")


def main() -> None:
    command = [sys.executable, "-m", "gatherer", "serve", "--demo", "--port", "0"]
    expect.set_options(timeout=GATHERING_MS)
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as demo:
        try:
            banner = "".join(demo.stdout.readline() for _ in range(3))
            address = re.search(r"http://\S+", banner)[0]
            with sync_playwright() as playwright:
                browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
                page = browser.new_page(viewport={"width": 1200, "height": 800})
                page.route(lambda url: "//127.0.0.1:" not in url, lambda route: route.abort())
                page.goto(address)
                page.get_by_label("Password").fill(re.search(r"Password: (\S+)", banner)[1])
                page.keyboard.press("Enter")
                page.wait_for_url(address)
                take_pictures(page, address)
        finally:
            demo.terminate()


if __name__ == "__main__":
    main()
