"""Small things that every client rig needs."""

from __future__ import annotations

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

Json = dict[str, Any]


def wait_for(what: str, is_done: Callable[[], object], seconds: float = 60) -> None:
    """Polls until `is_done` returns something true, or raises a TimeoutError that names `what`."""
    deadline = time.monotonic() + seconds
    while not is_done():
        if time.monotonic() > deadline:
            raise TimeoutError(what)
        time.sleep(0.2)


def write(path: str | Path, text: str) -> Path:
    """Writes a file, and makes its folders."""
    file = Path(path)
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    return file
