"""Opens the page for a person, and never for a script."""

import os
import sys
import webbrowser
from threading import Thread


def person_is_present() -> bool:
    return all(map(os.isatty, (0, 1, 2))) and not os.environ.get("CI")


def open_page(url: str) -> None:
    """With no desktop, as over SSH, `webbrowser` would fill the terminal with a text browser."""
    can_show = any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))
    if person_is_present() and (can_show or sys.platform == "darwin"):
        Thread(target=webbrowser.open, args=[url], daemon=True).start()  # it may never return
