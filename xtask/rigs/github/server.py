"""A fake GitHub on a Unix socket, for the real `gh`. Usage: server.py SCHEMA_JSON STATE_DIR"""

from __future__ import annotations

import json
import re
import signal
import socketserver
import sys
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler
from pathlib import Path

from limits import POINTS_PER_HOUR
from objects import Json
from query import Api, read_schema


@dataclass
class Response:
    status: int
    body: Json | str  # A text is sent as HTML.
    headers: dict[str, int | str] = field(default_factory=dict)


NOT_FOUND = Response(404, {"message": "Not Found"})
RATE_LIMIT_ERROR = {
    "type": "RATE_LIMIT",
    "code": "graphql_rate_limit",
    "message": "API rate limit already exceeded for user ID 1.",
}
JOB_LOG = re.compile(r"/repos/[^/]+/[^/]+/actions/jobs/(\d+)/logs")
# GitHub sends a log from another site, which is given no token.
LOG_SITE = "logs.invalid"
# The faults with which a request is still carried out.
SUBTLE_FAULTS = ("partial", "fine_grained", "lost_answer")
# Those with a fixed response. There is one more: `hang`.
FAULTS = {
    "401": Response(401, {"message": "Bad credentials", "status": "401"}),
    "no_token": Response(
        403,
        {"message": "API rate limit exceeded for 192.0.2.1."},
        {"X-Ratelimit-Limit": 0, "X-Ratelimit-Remaining": 0},
    ),
    "502": Response(502, "<html><body><h1>502 Bad Gateway</h1></body></html>"),
    "timeout": Response(
        502, {"data": None, "errors": [{"message": "Something went wrong while executing your query."}]}
    ),
    "secondary": Response(403, {"message": "You have exceeded a secondary rate limit."}, {"Retry-After": 60}),
    "rate_limit": Response(200, {"errors": [RATE_LIMIT_ERROR]}, {"X-Ratelimit-Remaining": 0}),
}


class Server(socketserver.ThreadingUnixStreamServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, schema_file: Path, state: Path) -> None:
        self.state = state
        self.schema = read_schema(schema_file)
        self.apis: dict[str, Api] = {}
        socket = str(state / "sock")
        (state / "gh").mkdir(exist_ok=True)
        (state / "gh/config.yml").write_text(f'version: "1"\nhttp_unix_socket: {json.dumps(socket)}\n')
        super().__init__(socket, Handler)

    def folder_of(self, host: str) -> Path:
        return self.state if host == "github.com" else self.state / host

    def api_of(self, host: str) -> Api:
        return self.apis.setdefault(host, Api(self.schema, host, self.folder_of(host) / "world.json"))


class Handler(BaseHTTPRequestHandler):
    server: Server
    api: Api

    def do_GET(self) -> None:
        if self.headers["Host"] == LOG_SITE:
            _, host, job = self.path.split("/")
            self.api = self.server.api_of(host)
            self.send(Response(200, self.api.world().logs[int(job)], {"Content-Type": "text/plain"}))
        else:
            self.do_POST()

    def do_POST(self) -> None:
        body = self.read_body().decode()
        self.api = self.server.api_of(self.headers["Host"].removeprefix("api."))
        self.api.budget.renew_if_due()
        fault = self.fault_for(body)
        log: Json = {"time": time.time(), "host": self.api.host, "path": self.path, "fault": fault}
        try:
            log["request"] = json.loads(body or "{}")
            response = self.respond(log["request"], fault, log)
        except Exception as error:  # A broken request, world or fault file: say so where the test will see it.
            response = Response(500, {"message": f"fake GitHub: {error!r}"})
        log["status"] = None if fault == "hang" else response.status
        log["errors"] = isinstance(response.body, dict) and response.body.get("errors")
        with (self.server.state / "requests.jsonl").open("a") as file:
            file.write(json.dumps(log) + "\n")
        if fault == "hang":
            self.rfile.read(1)  # Returns once the client gives up.
        else:
            self.send(response)

    def read_body(self) -> bytes:
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        # `gh api --input -` sends chunks.
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size)
            self.rfile.readline()
        self.rfile.readline()
        return body

    def fault_for(self, body: str) -> str:
        """The fault that this request meets, or "" for none."""
        if "Authorization" not in self.headers:
            return "no_token"
        switch = self.server.folder_of(self.api.host) / "fault"
        fault, _, pattern = (switch.read_text().strip() if switch.exists() else "").partition(" ")
        if fault and re.search(pattern, body):
            return fault
        return "" if self.api.budget.remaining else "rate_limit"

    def respond(self, request: Json, fault: str, log: Json) -> Response:
        if fault in FAULTS:
            return FAULTS[fault]
        if fault == "hang":
            return NOT_FOUND  # It is never sent.
        if fault and fault not in SUBTLE_FAULTS:
            raise ValueError(f"unknown fault {fault}")
        path = self.path.removeprefix("/api/v3").removeprefix("/api")
        if path == "/graphql":
            answer = self.api.answer(request, fault, log)
            return FAULTS["502"] if fault == "lost_answer" else Response(200, answer)
        if (job := JOB_LOG.fullmatch(path)) and int(job[1]) in self.api.world().logs:
            return Response(302, "", {"Location": f"https://{LOG_SITE}/{self.api.host}/{job[1]}"})
        if path == "/":  # `gh auth status` asks for it.
            return Response(200, {})
        return NOT_FOUND

    def send(self, response: Response) -> None:
        if isinstance(response.body, str):
            content_type, payload = "text/html", response.body.encode()
        else:
            content_type, payload = "application/json; charset=utf-8", json.dumps(response.body).encode()
        budget = self.api.budget
        headers = {
            "Content-Type": content_type,
            "Content-Length": len(payload),
            "X-Oauth-Scopes": "read:org, repo",
            "X-Ratelimit-Limit": POINTS_PER_HOUR,
            "X-Ratelimit-Reset": budget.resets_at,
            "X-Ratelimit-Remaining": budget.remaining,
            **response.headers,
        }
        self.send_response_only(response.status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(payload)


def main() -> None:
    schema_file, state = Path(sys.argv[1]), Path(sys.argv[2]).resolve()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with Server(schema_file, state) as server:
        try:
            print("ready", flush=True)
            server.serve_forever()
        finally:
            (state / "sock").unlink()


if __name__ == "__main__":
    main()
