"""Finds, starts and ends Chromium."""

import asyncio
import os
import shutil
import signal
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from dtd import limits

if TYPE_CHECKING:
    from playwright.async_api import Browser, BrowserContext, CDPSession, Playwright

MAX_MEMORY_BYTES = 1536 * limits.MIB
_CLOSE_SECONDS = 10
_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
_ENVIRONMENT = ("PATH", "HOME", "TMPDIR", "TEMP", "LANG", "LD_LIBRARY_PATH", "SYSTEMROOT")
"""Chromium gets no other variable, as Gatherer's may hold passwords."""
_UNUSED_FEATURES = (
    # This list replaces Playwright's, so it repeats what matters of that.
    "HttpsUpgrades,HttpsFirstBalancedModeAutoEnable,PaintHolding,LensOverlay,MediaRouter,"
    "OptimizationHints,AimEnabled,"
    # Each window would render a toolbar, which takes as long as a page does.
    "InitialWebUI,PreloadTopChromeWebUI,WebUIReloadButton,WebUIOmniboxPopup,WebUIOmniboxAimPopup,"
    "WebUIOmniboxFullPopup"
)
_FLAGS = (
    # Whatever is not intercepted goes to a proxy that cannot be found, as no name or address can.
    "--proxy-server=http://no-network.invalid:1",
    "--proxy-bypass-list=<-loopback>",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy",
    "--disable-quic",
    f"--disable-features={_UNUSED_FEATURES}",
    "--disable-gpu",
    "--disable-3d-apis",
    "--js-flags=--max-old-space-size=768",
)


def find_chromium() -> str | None:
    return next(filter(None, map(shutil.which, _NAMES)), None)


def what_to_install() -> str | None:
    """How to get what rendering lacks here. None if it lacks nothing."""
    if find_spec("playwright") and find_chromium():
        return None
    return (
        'To render it, install the extra (pip install ".[browser]" in Gatherer\'s folder) '
        "and put Chromium on PATH."
    )


class Chromium:
    """One Chromium, started when first needed.

    If Gatherer is killed, Playwright's driver sees its pipe close, and cleans up after Chromium.
    """

    def __init__(self) -> None:
        self._playwright: Playwright | None = None
        self._browser: Browser | None = None
        self._session: CDPSession | None = None
        self._process_ids: list[int] = []

    async def new_context(self, user_agent: str) -> "BrowserContext":
        """A profile of its own for one page, so that no page shows what another left behind."""
        if not (self._browser and self._browser.is_connected()):
            self._browser = await self._launch()
            self._session = await self._browser.new_browser_cdp_session()
        return await self._browser.new_context(
            user_agent=user_agent,
            viewport={"width": 1366, "height": 1000},
            service_workers="block",
            accept_downloads=False,
            reduced_motion="reduce",
        )

    async def _launch(self) -> "Browser":
        from playwright.async_api import Error, async_playwright

        self._playwright = playwright = self._playwright or await async_playwright().start()

        async def launch(*, sandbox: bool) -> "Browser":
            return await playwright.chromium.launch(
                executable_path=find_chromium(),
                args=_FLAGS,
                env={name: os.environ[name] for name in _ENVIRONMENT if name in os.environ},
                chromium_sandbox=sandbox,
            )

        can_sandbox = os.name != "posix" or os.geteuid() != 0
        try:
            return await launch(sandbox=can_sandbox)
        except Error as error:
            if not can_sandbox or "sandbox" not in error.message.lower():
                raise
        return await launch(sandbox=False)  # Many containers forbid what the sandbox needs.

    async def memory(self) -> int:
        """The bytes that Chromium's processes hold for themselves. 0 except on Linux."""
        assert self._session
        with suppress(TimeoutError):  # If Chromium hangs, its processes are those last seen.
            found = await asyncio.wait_for(self._session.send("SystemInfo.getProcessInfo"), 1)
            self._process_ids = [each["id"] for each in found["processInfo"]]
        total = 0
        for process_id in self._process_ids:
            with suppress(OSError):
                _, resident, shared, *_ = Path(f"/proc/{process_id}/statm").read_text().split()
                total += (int(resident) - int(shared)) * os.sysconf("SC_PAGE_SIZE")
        return total

    async def close_context(self, context: "BrowserContext") -> None:
        """Close a page's profile. If the page will not go, Chromium goes with it."""
        from playwright.async_api import Error

        try:
            with suppress(Error):
                await asyncio.wait_for(context.close(), _CLOSE_SECONDS)
        except TimeoutError:
            self._browser = None
            for process_id in self._process_ids:
                with suppress(OSError):
                    os.kill(process_id, getattr(signal, "SIGKILL", signal.SIGTERM))

    async def close(self) -> None:
        if self._playwright:
            await self._playwright.stop()  # The driver closes Chromium and deletes its folders.
