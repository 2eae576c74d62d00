"""The real Codex, set up by Towpath, reads and carries on the session that claude_memory.py left in OUT."""

import json
import shutil
import subprocess

import tomllib
from mock import call, say
from run import HOME, OUT, Rig, wait_for

TOWPATH = str(OUT / "towpath")
GOAL = "Keep the timeout under the gateway's limit of thirty seconds"
REASON = "Five seconds are left for the answer to travel back."


def towpath(rig: Rig, *arguments: str) -> dict:
    return json.loads(subprocess.check_output([TOWPATH, *arguments, "--json"], env=rig.env, timeout=90))


def memory(rig: Rig) -> None:
    shutil.copytree(OUT / "home", HOME, dirs_exist_ok=True)
    rig.env["TOWPATH_HOME"] = f"{HOME}/towpath"
    api = rig.trust(f"{HOME}/src/api")
    author = (OUT / "author").read_text()
    config = rig.home / "config.toml"
    config.write_text(f"# Mine.\n{config.read_text()}")
    before = config.read_text()
    assert [item["changed"] for item in towpath(rig, "setup", "--yes", "--harness", "codex")["items"]] == [True, True]

    ask(rig, api, author)
    towpath(rig, "summarize", author, "--with", "codex")
    assert "mcp__towpath" not in json.dumps(rig.mock.requests[-1]), "a summary was given the user's servers"
    undone = towpath(rig, "setup", "--undo", "--yes", "--harness", "codex")
    assert [item["state"] for item in undone["items"]] == ["missing", "missing"]
    assert tomllib.loads(config.read_text()) == tomllib.loads(before) and "# Mine." in config.read_text()
    carry_on(rig, author)


def ask(rig: Rig, api: str, author: str) -> None:
    questions = [
        call("who", "mcp__towpath", target="src/app.py:1"),
        call("read_session", "mcp__towpath", id=author, from_turn=1),
    ]
    rig.exec(api, "Why is it so?", *questions, say("Now I know."), args=("-m", "gpt-5.5"))
    items = rig.mock.requests[-1]["input"]
    who, dialogue = (json.dumps(item["output"]) for item in items if item.get("type") == "function_call_output")
    assert author in who and GOAL in who, who
    assert GOAL in dialogue and REASON in dialogue, dialogue


def carry_on(rig: Rig, author: str) -> None:
    rig.mock.script("WHERE IT STOPPED", call("exec_command", cmd="pwd > ~/where"), say("Carrying on."))
    rig.program = TOWPATH
    rig.open(str(HOME), "resume", author, "--with", "codex", "--", "-m", "gpt-5.5")
    wait_for("the first turn", lambda: "Carrying on." in rig.screen())
    rig.close()
    assert rig.sh("cat ~/where") == f"{HOME}/src/api"
    sent = json.dumps([request for request in rig.mock.requests if "WHERE IT STOPPED" in json.dumps(request)][0])
    for part in (GOAL, "No, never touch the retries", "src/app.py", "Fit in", "They stay as they are."):
        assert part in sent, part
    heir = rig.newest()
    assert author in json.dumps(towpath(rig, "show", heir)["session"]["carried_from"])
    assert heir in json.dumps(towpath(rig, "show", author)["carried_on_in"])
