"""A Schema Registry on loopback: as much of its API as a consumer uses."""

import base64
import json
import ssl
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import unquote


class Registry:
    def __init__(self, tls: ssl.SSLContext | None = None) -> None:
        self.documents: dict[str, Any] = {}
        self.requests: list[str] = []
        self.failing_status = 0
        self.credentials = ""
        self.answers = threading.Event()
        self.answers.set()
        registry = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                status, document = registry.reply(self.path, self.headers.get("Authorization"))
                body = json.dumps(document).encode()
                self.send_response(status)
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                with suppress(ConnectionError):  # the client may have been stopped
                    self.wfile.write(body)

            def log_message(self, *arguments: Any) -> None:
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        if tls:
            self.server.socket = tls.wrap_socket(self.server.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()

    def reply(self, target: str, authorization: str | None) -> tuple[int, Any]:
        self.requests.append(target)
        self.answers.wait()
        wanted = f"Basic {base64.b64encode(self.credentials.encode()).decode()}"
        if self.failing_status:
            return self.failing_status, {"error_code": 50001}
        if self.credentials and authorization != wanted:
            return 401, {"error_code": 401}
        path = unquote(target.partition("?")[0])[1:]
        if path in self.documents:
            return 200, self.documents[path]
        return 404, {"error_code": 40403 if path.startswith(("schemas/", "subjects/")) else 404}

    def put(self, path: str, schema: Any, **members: Any) -> None:
        self.documents[path] = {"schema": json.dumps(schema), **members}

    def close(self) -> None:
        self.answers.set()
        self.server.shutdown()
        self.server.server_close()
