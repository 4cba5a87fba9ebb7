"""The real server in real Chromium. Set GATHERER_TEST_CHROMIUM if it is not on PATH."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

NAMES = (
    os.environ.get("GATHERER_TEST_CHROMIUM", ""),
    "chromium",
    "chromium-browser",
    "google-chrome",
)
CHROMIUM = next(filter(None, map(shutil.which, NAMES)), None)

needs_chromium = pytest.mark.skipif(
    not CHROMIUM and not os.environ.get("CI"), reason="needs Chromium"
)
expect.set_options(timeout=30_000)


@contextmanager
def logged_in(page, environment, *flags, password=None):
    """Without a `password`, the server must be new, so that it prints one."""
    command = [sys.executable, "-m", "gatherer", "serve", "--port", "0", *flags]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            banner = "".join(process.stdout.readline() for _ in range(1 if password else 3))
            address = re.search(r"http://\S+", banner)[0]
            page.goto(address)
            # Autofocus can come after the page has loaded, and keys pressed before it are lost.
            expect(page.locator("input[type=password]")).to_be_focused()
            page.keyboard.type(password or re.search(r"Password: (\S+)", banner)[1])
            page.keyboard.press("Enter")
            page.wait_for_url(address)
            yield address
        finally:
            process.terminate()
