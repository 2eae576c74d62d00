"""What differs between the clients: settings, arguments, tool names, and where session ids are stored."""

from __future__ import annotations

import json
import sqlite3
from abc import ABC, abstractmethod
from contextlib import closing
from pathlib import Path

from helpers import Json, write
from isolation import HOME
from mock import Call

KEY = "dummy-key-for-the-loopback-mock"
MODEL = "mock-model"


def records(path: Path) -> list[Json]:
    return [json.loads(line) for line in path.read_bytes().splitlines()]


class Client(ABC):
    name: str  # Of the harness and of its program.
    bins: tuple[str, ...] = ("node_modules/.bin", "bin")  # What goes on PATH, of each installed folder.
    ready: tuple[str, ...]  # One of these is on screen once it takes input.
    quit = "/quit"

    @abstractmethod
    def configure(self, url: str) -> dict[str, str]:
        """Writes the settings for a model at `url`, and returns the environment."""

    @abstractmethod
    def once(self, prompt: str) -> list[str]:
        """The arguments for one turn without the terminal interface."""

    @abstractmethod
    def resume(self, session: str) -> tuple[str, ...]:
        """The arguments that reopen a session."""

    @abstractmethod
    def read(self, path: str) -> Call:
        """A tool call that reads a file."""

    @abstractmethod
    def write(self, path: str, text: str) -> Call:
        """A tool call that creates a file."""

    @abstractmethod
    def edit(self, path: str, old: str, new: str) -> Call:
        """A tool call that replaces a text in a file."""

    def shell(self, command: str, **more: object) -> Call:
        """A tool call that runs a command."""
        return Call("bash", {"command": command, "description": "Run a command", **more})

    @abstractmethod
    def ids(self) -> set[str]:
        """The stored sessions, without subagents."""


class OpenCode(Client):
    name = "opencode"
    bins = ("node_modules/opencode-linux-*64/bin", "bin")
    ready = ("ctrl+p",)
    quit = "/exit"

    def configure(self, url: str) -> dict[str, str]:
        model = {"limit": {"context": 200_000, "output": 8000}}
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{url}/v1", "apiKey": KEY},
            "models": {MODEL: model, "gpt-5-mock": model},  # A GPT name gets `apply_patch` for edits.
        }
        settings = {
            "provider": {"mock": provider},
            "enabled_providers": ["mock"],
            "model": f"mock/{MODEL}",
            "autoupdate": False,
            "share": "disabled",
            "permission": "allow",
            "lsp": False,
            "formatter": False,
        }
        write(HOME / ".config/opencode/opencode.json", json.dumps(settings))
        disabled = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "SHARE")
        return {f"OPENCODE_DISABLE_{name}": "1" for name in disabled} | {"npm_config_offline": "true"}

    def once(self, prompt: str) -> list[str]:
        return ["run", *prompt.split(" ")]  # An argument with a space would be stored in quotes.

    def resume(self, session: str) -> tuple[str, ...]:
        return ("--session", session)

    def read(self, path: str) -> Call:
        return Call("read", {"filePath": path})

    def write(self, path: str, text: str) -> Call:
        return Call("write", {"filePath": path, "content": text})

    def edit(self, path: str, old: str, new: str) -> Call:
        return Call("edit", {"filePath": path, "oldString": old, "newString": new})

    def ids(self) -> set[str]:
        store = HOME / ".local/share/opencode"
        if (store / "opencode.db").exists():
            with closing(sqlite3.connect(store / "opencode.db")) as database:
                rows = database.execute("SELECT id, parent_id FROM session").fetchall()
            return {session for session, parent in rows if not parent}
        # Older versions have a file for each session.
        sessions = [json.loads(path.read_text()) for path in store.glob("storage/session/*/*.json")]
        return {session["id"] for session in sessions if not session.get("parentID")}


class Gemini(Client):
    name = "gemini"
    ready = ("Type your message",)

    def configure(self, url: str) -> dict[str, str]:
        settings = {
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "security": {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": False}},
            "model": {"name": "gemini-2.5-pro"},  # A fixed model, so that no router is asked.
        }
        write(HOME / ".gemini/settings.json", json.dumps(settings))
        return {"GEMINI_API_KEY": KEY, "GOOGLE_GEMINI_BASE_URL": url}

    def once(self, prompt: str) -> list[str]:
        return ["--yolo", "--prompt", prompt]

    def resume(self, session: str) -> tuple[str, ...]:
        return ("--resume", session)

    def read(self, path: str) -> Call:
        return Call("read_file", {"file_path": path})

    def write(self, path: str, text: str) -> Call:
        return Call("write_file", {"file_path": path, "content": text})

    def edit(self, path: str, old: str, new: str) -> Call:
        return Call("replace", {"file_path": path, "instruction": "Change it", "old_string": old, "new_string": new})

    def shell(self, command: str, **more: object) -> Call:
        return Call("run_shell_command", {"command": command, **more})

    def ids(self) -> set[str]:
        found = set()
        for path in HOME.glob(".gemini/tmp/*/chats/session-*"):
            # Older versions write one JSON document, with the messages inside it.
            header, *rest = records(path) if path.suffix == ".jsonl" else [json.loads(path.read_text())]
            is_answered = any(message.get("type") == "gemini" for message in header.get("messages", []) + rest)
            if is_answered and header.get("kind") != "subagent":
                found.add(header["sessionId"])
        return found


class Pi(Client):
    name = "pi"
    ready = (MODEL,)

    def configure(self, url: str) -> dict[str, str]:
        models = [{"id": MODEL}, {"id": "mock-large"}]
        provider = {"baseUrl": f"{url}/v1", "api": "openai-completions", "apiKey": KEY, "models": models}
        settings = {
            "defaultProvider": "mock",
            "defaultModel": MODEL,
            "compaction": {"keepRecentTokens": 10},  # So that even a short session can be compacted.
            "enableInstallTelemetry": False,
        }
        write(HOME / ".pi/agent/models.json", json.dumps({"providers": {"mock": provider}}))
        write(HOME / ".pi/agent/settings.json", json.dumps(settings))
        return {"PI_OFFLINE": "1", "PI_SKIP_VERSION_CHECK": "1", "PI_TELEMETRY": "0"}

    def once(self, prompt: str) -> list[str]:
        return ["--print", prompt]

    def resume(self, session: str) -> tuple[str, ...]:
        return ("--session", session)

    def read(self, path: str) -> Call:
        return Call("read", {"path": path})

    def write(self, path: str, text: str) -> Call:
        return Call("write", {"path": path, "content": text})

    def edit(self, path: str, old: str, new: str) -> Call:
        return Call("edit", {"path": path, "edits": [{"oldText": old, "newText": new}]})

    def shell(self, command: str, **more: object) -> Call:
        return Call("bash", {"command": command, **more})

    def ids(self) -> set[str]:
        return {records(path)[0]["id"] for path in HOME.glob(".pi/agent/sessions/*/*.jsonl")}


class Copilot(Client):
    name = "copilot"
    ready = ("/ commands",)
    quit = "/exit"

    def configure(self, url: str) -> dict[str, str]:
        return {
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_ALLOW_ALL": "true",
            "COPILOT_PROVIDER_BASE_URL": f"{url}/v1",
            "COPILOT_PROVIDER_API_KEY": KEY,
            "COPILOT_MODEL": MODEL,
        }

    def once(self, prompt: str) -> list[str]:
        return ["--allow-all", "--prompt", prompt]

    def resume(self, session: str) -> tuple[str, ...]:
        return (f"--resume={session}",)

    def read(self, path: str) -> Call:
        return Call("view", {"path": path})

    def write(self, path: str, text: str) -> Call:
        return Call("create", {"path": path, "file_text": text})

    def edit(self, path: str, old: str, new: str) -> Call:
        return Call("edit", {"path": path, "old_str": old, "new_str": new})

    def ids(self) -> set[str]:
        return {path.parent.name for path in HOME.glob(".copilot/session-state/*/events.jsonl")}


CLIENTS: dict[str, Client] = {client.name: client for client in (OpenCode(), Gemini(), Pi(), Copilot())}
