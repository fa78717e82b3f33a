"""A language model's server, on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

from topicpiece.knowledge.llm import server as client


def said(text, reason="stop"):
    return 200, {"choices": [{"message": {"content": text}, "finish_reason": reason}]}


def by_first_word(question):
    word = question.rpartition("Words: ")[2].split(",")[0]
    return said(f"Name: On {word}\nDescription: All about {word}.")


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.seen.append({"path": self.path, "headers": dict(self.headers), **body})
        usual = self.server.usual(body["messages"][-1]["content"])
        status, reply, *headers = (self.server.script or [None]).pop(0) or usual
        self.send_response(status)
        for header in headers:
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch, tmp_path):
    """It gives the replies in `script`, and for None or after them, what `usual` says."""
    monkeypatch.delenv(client.KEY, raising=False)
    monkeypatch.setenv("TOPICPIECE_CACHE", str(tmp_path / "cache"))
    with HTTPServer(("127.0.0.1", 0), Handler) as made:
        made.seen, made.script, made.url = [], [], f"http://127.0.0.1:{made.server_port}/v1"
        made.waits, made.usual = [], by_first_word
        monkeypatch.setattr(client, "time", SimpleNamespace(sleep=made.waits.append))
        made.options = "--llm", "mock", "--llm-url", made.url
        threading.Thread(target=made.serve_forever, args=[0.01], daemon=True).start()
        yield made
        made.shutdown()
