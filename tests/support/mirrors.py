"""Loopback servers in place of GitHub and of the Hugging Face Hub."""

import hashlib
import json
import re
import threading
from contextlib import contextmanager
from functools import partial
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

from . import cells


@contextmanager
def _serving(handler):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@contextmanager
def mirror(folder, monkeypatch, benchmark="math500"):
    """Serves `folder` in place of GitHub, and yields where the benchmark belongs in it."""
    with _serving(partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        monkeypatch.setenv("THINKRUN_DATA_MIRROR", server.url)
        monkeypatch.setenv("THINKRUN_DATA_DIR", str(folder / "downloads"))
        served = folder / cells.configs(f"dataset={benchmark}")[0].settings.dataset["source"]
        served.parent.mkdir(parents=True)
        yield served


@contextmanager
def hub(folder, monkeypatch, repo, commits, token=None):
    """`commits` has the files of each, and the last is main. The libraries read the address once, on import."""
    with _serving(_Hub) as server:
        server.repo, server.commits, server.token, server.asked, server.sizes = repo, commits, token, [], {}
        for name, value in {"HF_ENDPOINT": server.url, "HF_HOME": folder / "hf", "THINKRUN_DATA_DIR": folder}.items():
            monkeypatch.setenv(name, str(value))
        for name in ("HF_TOKEN", "HF_HUB_OFFLINE", "HF_HUB_CACHE"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")
        yield server


class _Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        server, path = self.server, unquote(urlsplit(self.path).path)
        server.asked.append((self.command, path))
        form = r"(?:/api)?/datasets/([^/]+/[^/]+)(?:/(resolve|tree|revision|paths-info)/([^/]+)/?(.*))?"
        repo, action, revision, name = found.groups() if (found := re.fullmatch(form, path)) else [None] * 4
        commit = list(server.commits)[-1] if revision in (None, "main") else revision
        if repo != server.repo:
            return self._refuse(404, "RepoNotFound")
        if commit not in server.commits:
            return self._refuse(404, "RevisionNotFound")
        files = server.commits[commit]
        if action == "resolve":
            return self._file(commit, name, files.get(name))
        if action == "paths-info":
            asked = parse_qs(self.rfile.read(int(self.headers["content-length"])).decode())["paths"]
            return self._send([entry for entry in _entries(files) if entry["path"] in asked])
        if action == "tree":
            return self._tree(name, files)
        return self._send({"id": repo, "sha": commit, "siblings": [{"rfilename": name} for name in files]})

    do_HEAD = do_POST = do_GET

    def _file(self, commit, name, content):
        if self.server.token and self.headers["authorization"] != f"Bearer {self.server.token}":
            return self._refuse(401, "GatedRepo")
        if content is None:
            return self._refuse(404, "EntryNotFound")
        size = {"content-length": self.server.sizes.get(name, len(content))}
        return self._send(content, 200, {"x-repo-commit": commit, "etag": hashlib.sha1(content).hexdigest()} | size)

    def _tree(self, folder, files):
        within = [entry for entry in _entries(files) if entry["path"].startswith(f"{folder}/" * bool(folder))]
        is_deep = "recursive=true" in self.path.lower()
        listed = [entry for entry in within if is_deep or entry["path"].rpartition("/")[0] == folder]
        return self._send(listed) if listed else self._refuse(404, "EntryNotFound")

    def _refuse(self, status, code):
        self._send({"error": code}, status, {"x-error-code": code})

    def _send(self, body, status=200, headers=None):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in ({"content-length": len(body)} | (headers or {})).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body * (self.command != "HEAD"))

    def log_message(self, *_):
        pass


def _entries(files):
    folders = {name.rpartition("/")[0] for name in files} - {""}
    return [{"type": "directory", "path": name, "oid": "0", "size": 0} for name in folders] + [
        {"type": "file", "path": name, "oid": hashlib.sha1(content).hexdigest(), "size": len(content)}
        for name, content in files.items()
    ]
