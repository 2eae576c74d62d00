#!/usr/bin/env -S python3 -B
"""Runs one scenario against the real Claude Code and a scripted model, in isolation."""

from __future__ import annotations

import argparse
import json
import runpy
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parent.parent / "common"))
from helpers import wait_for, write
from isolation import HOME, OUT, become_ordinary_user, isolate, parse_in_namespaces
from rig import Rig
from terminal import DIALOGS

# What scenarios import from here.
__all__ = ["DIALOGS", "HOME", "OUT", "Rig", "wait_for"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenario", type=Path, help="a Python file that defines play(rig)")
    parser.add_argument("--install", type=Path, required=True, help="the npm prefix of the client")
    parser.add_argument("--out", type=Path, required=True, help=f"a folder that the scenario sees as {OUT}")
    parser.add_argument("--requests", action="store_true", help="save what the model was sent, as requests.json")
    options = parse_in_namespaces(parser, ["--uts"])

    play = runpy.run_path(str(options.scenario))["play"]
    options.out.mkdir(parents=True, exist_ok=True)
    isolate(
        hidden=["/tmp", "/run", "/root", "/etc/claude-code"],
        writable={OUT: options.out},
        read_only={HOME / ".local": options.install},
    )
    become_ordinary_user()
    rig = Rig()
    try:
        play(rig)
    except Exception:
        for terminal in rig.terminals:
            print(terminal.screen().rstrip())
        raise
    finally:
        if options.requests:
            write(OUT / "requests.json", json.dumps(rig.mock.requests, indent=1))


if __name__ == "__main__":
    main()
