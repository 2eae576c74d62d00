"""A scripted model on loopback. It speaks OpenAI's chat completions and Gemini's generateContent."""

from __future__ import annotations

import json
import threading
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from helpers import Json

TITLE = "Work on the example service"


@dataclass
class Call:
    name: str
    arguments: Json


# One response: a text, a tool call, or several calls at once.
Step = str | Call | list[Call]


@dataclass
class Tokens:
    input: int  # Without what came from the cache.
    output: int
    cache_read: int

    @property
    def prompt(self) -> int:
        return self.input + self.cache_read

    @property
    def total(self) -> int:
        return self.prompt + self.output


@dataclass
class Reply:
    """The answer to one request."""

    number: int
    model: str
    step: Step

    @property
    def text(self) -> str:
        return self.step if isinstance(self.step, str) else ""

    @property
    def calls(self) -> list[Call]:
        if isinstance(self.step, str):
            return []
        return self.step if isinstance(self.step, list) else [self.step]

    @property
    def tokens(self) -> Tokens:
        """No two replies have the same counts, so a sum shows one that was lost or counted twice."""
        return Tokens(input=1000 + 17 * self.number, output=40 + 3 * self.number, cache_read=500 + 11 * self.number)


class Mock(ThreadingHTTPServer):
    """Answers each request with the next step scripted for the newest prompt in it."""

    daemon_threads = True

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.scripts: dict[str, deque[Step]] = {}
        self.aside = TITLE  # The answer to whatever is not scripted, such as a request for a title or a summary.
        self.requests: list[Json] = []
        self.replies: list[Reply] = []
        self.lock = threading.Lock()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def script(self, prompt: str, *steps: Step) -> None:
        """Sets the model's answers to any message that holds `prompt`."""
        self.scripts[prompt] = deque(steps)

    def steps_for(self, request: Json) -> deque[Step] | None:
        for message in reversed(request.get("messages") or request.get("contents") or []):
            content = message.get("content") or message.get("parts") or []
            text: str = content if isinstance(content, str) else " ".join(part.get("text", "") for part in content)
            known = [prompt for prompt in self.scripts if prompt in text]
            if message.get("role") == "user" and known:
                return self.scripts[max(known, key=text.rfind)]
        return None

    def answer(self, request: Json, model: str) -> Reply:
        with self.lock:
            self.requests.append(request)
            steps = self.steps_for(request)
            # A client's own errands quote the prompt too, but come without tools.
            step = steps.popleft() if steps and request.get("tools") else self.aside
            reply = Reply(len(self.replies) + 1, model, step)
            self.replies.append(reply)
            return reply


def openai_events(reply: Reply, is_stream: bool) -> list[Json]:
    usage = {
        "prompt_tokens": reply.tokens.prompt,
        "prompt_tokens_details": {"cached_tokens": reply.tokens.cache_read},
        "completion_tokens": reply.tokens.output,
        "total_tokens": reply.tokens.total,
    }
    message: Json = {"role": "assistant", "content": reply.text}
    for index, call in enumerate(reply.calls):
        function = {"name": call.name, "arguments": json.dumps(call.arguments)}
        entry = {"index": index, "id": f"call_{reply.number}_{index}", "type": "function", "function": function}
        message.setdefault("tool_calls", []).append(entry)
    kind = "chat.completion.chunk" if is_stream else "chat.completion"
    head = {"id": f"chatcmpl-{reply.number}", "created": 1, "model": reply.model, "object": kind}
    ending = {"index": 0, "finish_reason": "tool_calls" if reply.calls else "stop"}
    if not is_stream:
        return [{**head, "choices": [{**ending, "message": message}], "usage": usage}]
    return [
        {**head, "choices": [{"index": 0, "delta": message, "finish_reason": None}]},
        {**head, "choices": [{**ending, "delta": {}}], "usage": usage},
    ]


def gemini_events(reply: Reply) -> list[Json]:
    usage = {
        "promptTokenCount": reply.tokens.prompt,
        "cachedContentTokenCount": reply.tokens.cache_read,
        "candidatesTokenCount": reply.tokens.output,
        "totalTokenCount": reply.tokens.total,
    }
    calls: list[Json] = [{"functionCall": {"name": call.name, "args": call.arguments}} for call in reply.calls]
    candidate = {"content": {"role": "model", "parts": calls or [{"text": reply.text}]}, "finishReason": "STOP"}
    return [{"candidates": [candidate], "usageMetadata": usage, "modelVersion": reply.model}]


class Handler(BaseHTTPRequestHandler):
    server: Mock

    def do_GET(self) -> None:
        self.send_error(404)

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        # Gemini's paths end in MODEL:METHOD.
        last_segment = self.path.partition("?")[0].rpartition("/")[2]
        model, _, method = last_segment.partition(":")
        is_stream = bool(request.get("stream")) or method == "streamGenerateContent"
        if self.path.endswith("/chat/completions"):
            events = openai_events(self.server.answer(request, request["model"]), is_stream)
        elif method in ("generateContent", "streamGenerateContent"):
            events = gemini_events(self.server.answer(request, model))
        else:
            self.send_error(404)
            return
        if is_stream:
            ending = "data: [DONE]\n\n" if request.get("stream") else ""  # Only OpenAI marks the end.
            self.reply("text/event-stream", "".join(f"data: {json.dumps(event)}\n\n" for event in events) + ending)
        else:
            self.reply("application/json", json.dumps(events[0]))

    def reply(self, content_type: str, body: str) -> None:
        with suppress(ConnectionError):  # Scenarios interrupt and kill clients.
            self.send_response(200)
            self.send_header("Content-Type", content_type)
            self.end_headers()
            self.wfile.write(body.encode())

    def log_message(self, format: str, *args: object) -> None:
        """Keeps requests out of the test's output."""
