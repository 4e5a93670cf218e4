import gzip
import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from kg import KgtoolError, KnowledgeGraph
from kg.sources import download
from kg.sources.download import Remote, fetch
from tests.builders import assertions, vectors

BODY = np.random.default_rng(0).bytes(500_000)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, body = self.server, self.server.files.get(self.path)
        server.requests.append((self.path, self.headers["Range"]))
        if body is None:
            return self.send_error(404)
        start = int(self.headers["Range"][6:-1]) if self.headers["Range"] and server.resumes else 0
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", str(len(body) - start))
        self.end_headers()
        self.wfile.write(body[start:][: server.cuts.pop(0) if server.cuts else None])
        return None

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(download.time, "sleep", lambda _: None)
    for name in ("http_proxy", "HTTP_PROXY", "no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.cuts, server.requests, server.resumes = {"/f": BODY}, [], [], True
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("resumes", [True, False])
def test_dropped_connections_are_resumed_or_restarted(server, tmp_path, resumes):
    server.cuts, server.resumes = [150_000, 150_000], resumes
    remote = Remote(f"{server.url}/f", len(BODY), hashlib.sha256(BODY).hexdigest())
    assert fetch(remote, tmp_path).read_bytes() == BODY
    assert [bool(asked) for _, asked in server.requests] == [False, True, True]


def test_a_download_that_gives_up_resumes_on_the_next_call_and_is_then_kept(server, tmp_path):
    server.cuts, remote = [200_000, 0, 0, 0, 0], Remote(f"{server.url}/f")
    with pytest.raises(KgtoolError, match="again to resume"):
        fetch(remote, tmp_path)
    assert fetch(remote, tmp_path).read_bytes() == fetch(remote, tmp_path).read_bytes() == BODY
    assert len(server.requests) == 6
    assert server.requests[-1][1]


def test_a_download_that_was_damaged_later_is_fetched_again(server, tmp_path):
    remote = Remote(f"{server.url}/f")
    fetch(remote, tmp_path).write_bytes(BODY[:100])
    assert fetch(remote, tmp_path).read_bytes() == BODY


@pytest.mark.parametrize(("known", "cause"), [({"size": 7}, "not 7"), ({"sha256": "0" * 64}, "SHA-256")])
def test_a_wrong_file_is_discarded(server, tmp_path, known, cause):
    with pytest.raises(KgtoolError, match=cause):
        fetch(Remote(f"{server.url}/f", **known), tmp_path / "d")
    assert not list((tmp_path / "d").glob("*-f*"))


def test_an_error_shows_no_password(server, tmp_path):
    with pytest.raises(KgtoolError, match="404") as caught:
        fetch(Remote(server.url.replace("//", "//me:hunter2@") + "/none"), tmp_path)
    assert "hunter2" not in str(caught.value)


def test_a_proxy_is_honoured(server, tmp_path, monkeypatch):
    monkeypatch.setenv("http_proxy", server.url)
    server.files = {f"{server.url}/f": BODY}  # Only a request to a proxy names the whole address.
    assert fetch(Remote(f"{server.url}/f"), tmp_path).read_bytes() == BODY


def test_with_no_arguments_both_official_files_are_loaded(server, monkeypatch):
    server.files = {"/a.gz": gzip.compress(assertions().encode()), "/n.gz": gzip.compress(vectors("knife").encode())}
    monkeypatch.setattr(download, "ASSERTIONS", Remote(f"{server.url}/a.gz"))
    monkeypatch.setattr(download, "NUMBERBATCH", Remote(f"{server.url}/n.gz"))
    loaded = KnowledgeGraph().load_conceptnet()
    assert [(report.layer, report.kept) for report in loaded] == [("conceptnet", 14), ("numberbatch", 1)]
