#!/usr/bin/env -S python3 -B
"""Runs one scenario against a real OpenCode, Gemini CLI, Pi or Copilot CLI and a scripted model, in isolation."""

from __future__ import annotations

import argparse
import json
import runpy
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parent.parent / "common"))
from clients import CLIENTS
from helpers import wait_for, write
from isolation import HOME, OUT, become_ordinary_user, isolate, parse_in_namespaces
from rig import PROGRAMS, Rig

# What scenarios import from here.
__all__ = ["HOME", "OUT", "Rig", "wait_for"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("harness", choices=CLIENTS)
    parser.add_argument("scenario", help="the function HARNESS_SCENARIO of the scenario file, or else SCENARIO")
    parser.add_argument("--file", type=Path, required=True, help="the scenario file")
    parser.add_argument(
        "--install", type=Path, action="append", required=True, help="an npm prefix, or a folder with bin/; repeatable"
    )
    parser.add_argument("--out", type=Path, required=True, help=f"a folder that the scenario sees as {OUT}")
    parser.add_argument("--requests", action="store_true", help="save what the model was sent, as requests.json")
    options = parse_in_namespaces(parser, ["--uts", "--ipc"])

    functions = runpy.run_path(str(options.file))
    name = options.scenario.replace("-", "_")
    scenario = functions.get(f"{options.harness}_{name}") or functions[name]
    options.out.mkdir(parents=True, exist_ok=True)
    isolate(
        hidden=["/tmp", "/run", "/root", "/etc/opencode", "/etc/gemini-cli"],
        writable={OUT: options.out},
        read_only={PROGRAMS / str(index): prefix for index, prefix in enumerate(options.install)},
    )
    become_ordinary_user()
    rig = Rig(CLIENTS[options.harness])
    try:
        scenario(rig)
    except Exception:
        print(rig.screen(), file=sys.stderr)
        raise
    finally:
        if options.requests:
            write(OUT / "requests.json", json.dumps(rig.mock.requests, indent=1))


if __name__ == "__main__":
    main()
