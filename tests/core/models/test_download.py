"""Downloads from a mock of a hub's mirror, on loopback."""

import json
import socket
from hashlib import sha1, sha256
from http.server import BaseHTTPRequestHandler, HTTPServer
from random import Random
from threading import Thread

import pytest
from huggingface_hub import constants

from bingli.annotation.problems import Problem
from bingli.core.models.folders.bases import find_base
from bingli.core.models.folders.download import download_base
from bingli.core.runtime.progress import Cancelled, Progress

COMMIT = "c" * 40
WEIGHTS = Random(0).randbytes(3_000_000)


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_arguments):
        pass

    def do_HEAD(self):
        self.do_GET()

    def do_GET(self):
        mirror, name = self.server, self.path.split("?")[0].rpartition("/")[2]
        mirror.requests.append((self.command, self.path, self.headers))
        if self.path.startswith("/api/models/some/base") and "xet" not in self.path:
            files = [{"rfilename": each} for each in mirror.files]
            self.send(
                200, json.dumps({"id": "some/base", "sha": COMMIT, "siblings": files}).encode()
            )
        elif self.path.startswith("/some/base/resolve/") and name in mirror.files:
            self.send_file(name, mirror.files[name])
        else:
            self.send(404, b"")

    def send_file(self, name, content):
        mirror = self.server
        headers = {"X-Repo-Commit": COMMIT, "ETag": sha1(content).hexdigest()}
        if not name.endswith((".safetensors", ".bin")):
            return self.send(200, content, headers)
        # A real mirror passes these on, and they send the hub's own downloader to the Xet host.
        headers |= {
            "X-Linked-Etag": sha256(WEIGHTS).hexdigest(),
            "X-Xet-Hash": "e" * 64,
            "Link": f'<{mirror.url}/xet-read-token>; rel="xet-auth"',
        }
        wanted = self.headers.get("Range") if mirror.serves_ranges else None
        start = int(wanted.removeprefix("bytes=").rstrip("-")) if wanted else 0
        return self.send(206 if wanted else 200, content[start:], headers, mirror.breaks_after)

    def send(self, status, content, headers=None, breaks_after=None):
        self.send_response(status)
        for name, value in {"Content-Length": len(content), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(content[:breaks_after])


class Mirror(HTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests, self.breaks_after, self.serves_ranges = [], None, True
        self.files = {
            "config.json": b"{}",
            "vocab.txt": b"a",
            "model.safetensors": WEIGHTS,
            "pytorch_model.bin": WEIGHTS,
            "modeling.py": b"",
            "onnx/config.json": b"{}",
        }

    def handle_error(self, *_request):
        """A download that is cancelled hangs up."""

    @property
    def ranges(self):
        return [headers["Range"] for _method, _path, headers in self.requests if headers["Range"]]


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    look_up = socket.getaddrinfo

    def only_loopback(host, *others, **options):
        assert host == "127.0.0.1", f"{host} is not the mirror"
        return look_up(host, *others, **options)

    with Mirror() as server:
        monkeypatch.setattr(socket, "getaddrinfo", only_loopback)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_XET", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", False)
        monkeypatch.setattr(constants, "ENDPOINT", f"{server.url}/the-hub-itself")
        monkeypatch.setenv("HF_TOKEN", "hf_made_up")
        Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


class CancelsHalfWay(Progress):
    def step(self, stage, done=0, total=0):
        if done > total / 2:
            raise Cancelled


def test_only_the_mirror_is_asked_and_it_gets_no_token(mirror):
    folder = download_base("some/base", f" {mirror.url}/ ")
    assert folder == find_base("some/base")
    assert {each.name for each in folder.iterdir()} == {
        "config.json",
        "vocab.txt",
        "model.safetensors",
    }
    assert (folder / "model.safetensors").read_bytes() == WEIGHTS
    for _method, path, headers in mirror.requests:
        assert path.startswith(("/api/models/some/base", "/some/base/resolve/"))
        assert "xet" not in path
        assert "Authorization" not in headers


@pytest.mark.parametrize("serves_ranges", [True, False])
def test_a_cancelled_download_continues_where_it_stopped(mirror, serves_ranges):
    mirror.serves_ranges = serves_ranges
    with pytest.raises(Cancelled):
        download_base("some/base", mirror.url, CancelsHalfWay())
    assert find_base("some/base") is None
    assert (download_base("some/base", mirror.url) / "model.safetensors").read_bytes() == WEIGHTS
    [asked] = mirror.ranges
    assert int(asked.removeprefix("bytes=").rstrip("-")) >= len(WEIGHTS) / 2 - 10


def test_a_connection_that_keeps_breaking_still_brings_the_whole_file(mirror):
    mirror.breaks_after = 1_000_000
    assert (download_base("some/base", mirror.url) / "model.safetensors").read_bytes() == WEIGHTS
    assert mirror.ranges == ["bytes=1000000-", "bytes=2000000-"]


def test_a_connection_that_gets_no_further_is_given_up(mirror):
    mirror.breaks_after, mirror.serves_ranges = 1000, False
    with pytest.raises(Problem, match="could not be downloaded"):
        download_base("some/base", mirror.url)
    assert mirror.ranges == ["bytes=1000-"]


def test_damaged_weights_are_not_kept(mirror):
    mirror.files["model.safetensors"] = WEIGHTS[::-1]
    with pytest.raises(Problem, match=r"model\.safetensors arrived damaged"):
        download_base("some/base", mirror.url)
    assert find_base("some/base") is None
    mirror.files["model.safetensors"] = WEIGHTS
    assert download_base("some/base", mirror.url)


def test_a_name_that_the_mirror_lacks_is_reported(mirror):
    with pytest.raises(Problem, match=r"other/base is not a folder.*404"):
        download_base("other/base", mirror.url)
