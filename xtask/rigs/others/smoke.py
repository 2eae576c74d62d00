"""Scenarios that show whether a client works in the rig. They need no Towpath."""

from __future__ import annotations

from pathlib import Path

from run import Rig


def tools(rig: Rig) -> None:
    """Without its terminal interface, the client reads, edits and writes a file, and runs a command."""
    client, api = rig.client, rig.repo("api")
    rig.once(
        api,
        "Raise the limit",
        client.read(f"{api}/src/app.py"),
        client.edit(f"{api}/src/app.py", "LIMIT = 1", "LIMIT = 2"),
        client.write(f"{api}/NOTES.md", "The limit is 2.\n"),
        client.shell("git add . && git commit -m 'Raise the limit'"),
        "The limit is raised.",
    )
    assert "LIMIT = 2" in Path(api, "src/app.py").read_text()
    assert rig.sh("git show --format= --name-only", api).split() == ["NOTES.md", "src/app.py"]


def resume(rig: Rig) -> None:
    """In a terminal, the client goes on with a stored session."""
    api = rig.repo("api")
    rig.once(api, "Remember the word heron", "Remembered.")
    session = rig.new_id()
    rig.open(api, *rig.client.resume(session))
    rig.ask("Which word was it?", "It was that bird.")
    rig.close()
    requests = [str(request) for request in rig.mock.requests]
    assert any("heron" in request and "Which word" in request for request in requests), "no history was sent"
    assert rig.client.ids() == {session}, "a new session was started"
