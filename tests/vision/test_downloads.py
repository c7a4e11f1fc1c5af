import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx
import pytest

from freshlane_vision.encoders.downloads import download
from freshlane_vision.errors import DownloadError

CONTENT = bytes(range(256)) * 1000
HALF = len(CONTENT) // 2


class FlakyHandler(BaseHTTPRequestHandler):
    """Hangs up halfway through its first reply."""

    def do_GET(self):
        server = self.server
        server.ranges.append(self.headers["Range"])
        resumes = server.honours_ranges and self.headers["Range"]
        body = server.content[int(self.headers["Range"][6:-1]) if resumes else 0 :]
        self.send_response(206 if resumes else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:HALF] if len(server.ranges) == 1 else body)


@pytest.fixture
def server():
    with HTTPServer(("127.0.0.1", 0), FlakyHandler) as server:
        server.ranges, server.honours_ranges, server.content = [], True, CONTENT
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def fetch(server, target):
    with httpx.Client(trust_env=False) as client:
        url, digest = f"http://127.0.0.1:{server.server_port}", hashlib.sha256(CONTENT).hexdigest()
        download(client, url, target, sha256=digest, size=len(CONTENT), title="")


@pytest.mark.parametrize("honours_ranges", [True, False])
def test_an_interrupted_download_resumes(honours_ranges, server, tmp_path):
    server.honours_ranges = honours_ranges
    with pytest.raises(DownloadError):
        fetch(server, tmp_path / "file")
    assert not (tmp_path / "file").exists()

    fetch(server, tmp_path / "file")
    assert (tmp_path / "file").read_bytes() == CONTENT
    assert server.ranges == [None, f"bytes={HALF}-"]


def test_wrong_content_is_thrown_away(server, tmp_path):
    server.ranges.append("used up")
    server.content = CONTENT[::-1]
    with pytest.raises(DownloadError, match="checksum"):
        fetch(server, tmp_path / "file")

    server.content = CONTENT
    fetch(server, tmp_path / "file")
    assert server.ranges[-1] is None
