"""The review's server, through real connections on loopback."""

import io
import json
import re
import signal
import subprocess
import sys
import zipfile
from contextlib import contextmanager

import httpx
import pytest

from study import Ledger, Workspace, find_recordings
from study.review.review import Review
from study.review.server.routes import MAX_BODY_BYTES
from tests.conftest import ROOT
from tests.scripted import scripted
from tests.study.review.serving import served, stored


class Tab(httpx.Client):
    """Talks to a server as its page does."""

    def __init__(self, address):
        super().__init__(base_url=address.partition("?")[0], trust_env=False, timeout=60)
        self.address = address

    def __enter__(self):
        super().__enter__()
        self.session = re.search(r'"session": "(\w+)"', self.get(self.address).text)[1]
        return self

    def check(self, version, start_s, end_s, verb="take", noun="jar", **more):
        segment = {"start_s": start_s, "end_s": end_s, "label": {"verb": verb, "noun": noun}}
        operation = {"kind": "check", "segment": segment}
        message = {"position": 0, "version": version, "session": self.session, "operation": operation}
        return self.post("api/edit", content=json.dumps(message | more))


@pytest.fixture
def scripts(write):
    """A stored run of two recordings without pictures."""
    files = [write(f"{noun}.rec", f"take {noun}\n" * 2 + f"open {noun}\n" * 2) for noun in ("jar", "milk")]
    with Workspace() as workspace:
        workspace.infer(scripted(), find_recordings(files))


@contextmanager
def command():
    arguments = ["review", "--coder", "first", "--no-browser", "--no-learning", "--port", "0"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-m", "cli.main", *arguments], cwd=ROOT, **pipes) as process:
        try:
            yield process, process.stdout.readline().strip()
        finally:
            process.kill()


def test_only_its_own_page_with_the_token_is_answered(video):
    with served() as server, Tab(server.address) as tab, httpx.Client(base_url=tab.base_url, trust_env=False) as other:
        token = server.address.partition("token=")[2]
        for path in ("", "?token=wrong", "?token=é", "page/review.js", "media/0", "nothing"):
            assert other.get(path).status_code == 403
        assert other.post("api/poll", json={"position": 0}).status_code == 403
        assert other.get("", headers={"Authorization": f"Bearer {token}"}).status_code == 200

        assert tab.get("", headers={"Host": f"other.invalid:{server.port}"}).status_code == 403
        for origin in ("http://other.invalid", "http://127.0.0.1:1", "null"):
            assert tab.post("api/poll", json={"position": 0}, headers={"Origin": origin}).status_code == 403

        page = tab.get(server.address)
        assert page.headers["Set-Cookie"] == f"kgtool-review-{server.port}={token}; Path=/; HttpOnly; SameSite=Strict"
        assert "default-src 'none'" in page.headers["Content-Security-Policy"]
        assert token not in page.text


def test_it_serves_only_its_page_and_the_runs_media(video):
    with served() as server, Tab(server.address) as tab:
        assert tab.get("page/review.js").headers["Content-Type"].startswith("text/javascript")
        for path in ("page/%2e%2e/review.py", "page/review.html", "media/%2e%2e", "media/-1", "ledger.sqlite"):
            assert tab.get(path).status_code == 404
        assert tab.get("media/1").status_code == 400
        part = tab.get("media/0", headers={"Range": "bytes=10-19"})
        assert (part.status_code, part.content) == (206, video.read_bytes()[10:20])


def test_bad_and_stale_edits_store_nothing(scripts):
    with served() as server, Tab(server.address) as tab:
        assert tab.check(0, 0, float("inf")).status_code == 422
        assert tab.check(0, float("nan"), 2).status_code == 422
        assert tab.post("api/edit", content=b"{").status_code == 422
        assert tab.post("api/edit", content=b" " * (MAX_BODY_BYTES + 1)).status_code == 413
        assert "The nearest is 'take'" in tab.check(0, 0, 2, "tkae").text
        assert tab.check(0, 0, 2, session="earlier").json()["stale"]
        assert stored() == []

        tab.post("api/recording", json={"position": 0})
        news = tab.check(0, 0, 2, revision=0).json()
        assert news["done"] == "check take jar"
        assert (len(news["coding"]["segments"]), news["coding"]["same_last"]) == (1, 1)
        stale = tab.check(0, 0, 2, "cut").json()
        assert "another tab" in stale["stale"]
        assert stale["coding"]["version"] == 1
        assert "coding" not in tab.post("api/poll", json={"position": 0, "version": 1, "revision": 0}).json()
    assert stored() == [(0, 2, "take jar")]


def test_exports_are_the_coders_own_and_hold_no_guess_if_blind(scripts):
    with served() as server, Tab(server.address) as tab:
        assert len(tab.post("api/export", json={"kind": "json"}).json()["segments"]) == 4
        tab.check(0, 0, 2, "cut")
        assert "cut,jar" in tab.post("api/export", json={"kind": "csv"}).text
        archive = zipfile.ZipFile(io.BytesIO(tab.post("api/export", json={"kind": "vtt"}).content))
        assert archive.namelist() == ["jar.vtt", "milk.vtt"]
    with served(Review(Ledger(), coder="second", blind=True)) as server, Tab(server.address) as tab:
        assert tab.post("api/recording", json={"position": 0}).json()["news"]["coding"]["segments"] == []
        assert "nothing to export" in tab.post("api/export", json={"kind": "json"}).text
        tab.check(0, 1, 2, "pour")
        assert [row["verb"] for row in tab.post("api/export", json={"kind": "json"}).json()["segments"]] == ["pour"]


def test_a_busy_port_is_one_error(scripts, kgtool):
    with served() as server:
        outcome = kgtool("review", "--no-browser", "--port", server.port)
    assert (outcome.code, outcome.out) == (1, "")
    assert f"Port {server.port} cannot be used" in outcome.err


def test_a_killed_server_loses_no_acknowledged_edit_and_ctrl_c_is_clean(scripts):
    with command() as (process, address), Tab(address) as tab:
        for number in range(8):
            assert tab.check(number, number / 2, (number + 1) / 2).json()["done"]
        process.kill()
    with command() as (process, address), Tab(address) as tab:
        assert tab.post("api/poll", json={"position": 0}).json()["recordings"][0]["checked"] == 8
        process.send_signal(signal.SIGINT)
        _, errors = process.communicate()
    assert process.returncode == 0
    assert "Traceback" not in errors
    assert address.partition("token=")[2] not in errors
