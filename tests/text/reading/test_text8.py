import hashlib
import http.server
import io
import threading
import zipfile
from pathlib import Path

import pytest

import tfw2v
from tfw2v.cli import training
from tfw2v.text.reading import text8


def archive(size, word=b" anarchism"):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as file:
        file.writestr("text8", word * (size // 10))
    return data.getvalue()


@pytest.fixture
def replies(monkeypatch, tmp_path):
    """Bodies that a loopback server sends, one for each request."""
    bodies = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(bodies.pop())

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setattr(text8, "URL", f"http://127.0.0.1:{server.server_port}/text8.zip")
        monkeypatch.setattr(text8, "SIZE", 10_000)
        monkeypatch.setattr(text8, "MD5", hashlib.md5(b" anarchism" * 1000).hexdigest(), False)
        monkeypatch.setenv("no_proxy", "*")
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
        yield bodies
        server.shutdown()


def test_downloads_once_and_reads_as_one_line(replies):
    replies.append(archive(10_000))
    first, second = (training._local("text8") for _ in range(2))
    assert first == second
    corpus = tfw2v.Corpus.from_files(first)
    assert (corpus.sentence_count, len(corpus)) == (1, 1000)
    Path("text8").write_text("a local file wins")
    assert training._local("text8") == "text8"


@pytest.mark.parametrize(
    "body",
    [archive(1000), archive(1000)[:-30], b"<html>", archive(10_000, b" forgeries")],
    ids=["short", "cut", "page", "other"],
)
def test_wrong_download_is_not_kept(replies, body):
    replies.append(body)
    with pytest.raises(tfw2v.InputError, match="could not get text8"):
        text8.fetch_text8()
    assert not list(Path().rglob("*text8"))


def test_python_takes_the_name_too(replies):
    replies.append(archive(10_000))
    assert tfw2v.train("text8", dim=2, epochs=1).vocabulary.words == ["anarchism"]
