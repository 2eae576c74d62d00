#!/usr/bin/env -S python3 -B
"""Runs one scenario against the real Codex CLI and a scripted model, in isolation."""

from __future__ import annotations

import argparse
import os
import runpy
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parent.parent / "common"))
from helpers import wait_for
from isolation import HOME, OUT, isolate, parse_in_namespaces
from rig import CLIENT, ENV, Rig

# What scenarios import from here.
__all__ = ["HOME", "OUT", "Rig", "wait_for"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenario", help="a function of the scenario file")
    parser.add_argument("--file", type=Path, required=True, help="the scenario file")
    parser.add_argument("--codex", type=Path, required=True, help="the folder that holds bin/codex")
    parser.add_argument("--out", type=Path, required=True, help=f"a folder that the scenario sees as {OUT}")
    is_root = os.geteuid() == 0
    options = parse_in_namespaces(parser, [] if is_root else ["--map-root-user"], ENV)

    scenario = runpy.run_path(str(options.file))[options.scenario.replace("-", "_")]
    options.out.mkdir(parents=True, exist_ok=True)
    isolate(hidden=["/tmp", "/root"], writable={OUT: options.out, CLIENT: options.codex}, read_only={})
    rig = Rig()
    try:
        scenario(rig)
    except Exception:
        print(rig.screen(), file=sys.stderr)
        raise


if __name__ == "__main__":
    main()
