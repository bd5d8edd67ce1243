import hashlib
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest
from servers import free_port

from oyer.datasets.declaration import Declaration, built_in
from oyer.datasets.download import download
from oyer.errors import UserError

BODY = b"hello\n"
SHA = f"sha256:{hashlib.sha256(BODY).hexdigest()}"


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("OYER_CACHE", str(tmp_path))
    return tmp_path


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    found = []
    monkeypatch.setattr("urllib3.util.retry.time", SimpleNamespace(sleep=found.append, time=time.time))
    return found


@pytest.fixture
def site():
    """Its address, and the bodies that it will send in turn. A dict is the headers of a refusal."""
    bodies = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if isinstance(bodies[0], dict):
                self.send_response(429)
                for header in (bodies.pop(0) | {"Content-Length": "0"}).items():
                    self.send_header(*header)
                return self.end_headers()
            self.send_response(200)
            self.send_header("Content-Length", str(len(BODY)))
            self.end_headers()
            self.wfile.write(bodies.pop(0))

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}/file.txt", bodies
        server.shutdown()


@pytest.mark.parametrize("checksum", [SHA, "git:ce013625030ba8dba906f756967f9e9ca394464a"])
def test_a_cut_download_is_retried_and_then_cached(site, checksum):
    url, bodies = site
    bodies += [BODY[:3], BODY]
    assert download(url, checksum, "source").read_bytes() == download(url, checksum, "source").read_bytes() == BODY
    assert not bodies


def test_a_busy_host_is_waited_for_as_long_as_it_asks(site, waits):
    url, bodies = site
    bodies += [{"Retry-After": "45"}, *[{}] * 6, BODY]
    assert download(url, SHA, "source").read_bytes() == BODY
    assert (waits[0], sum(waits) > 120) == (45, True)


def test_a_wrong_checksum_leaves_no_file(site, cache):
    site[1].extend([b"HELLO\n"] * 3)
    with pytest.raises(UserError, match="its checksum is not sha256"):
        download(site[0], SHA, "source")
    assert not list(cache.iterdir())


def test_with_no_server_the_error_names_source_and_no_credential():
    with pytest.raises(UserError, match="set `source`") as error:
        download(f"http://ann:secret@127.0.0.1:{free_port()}/file.txt?token=secret", SHA, "source")
    assert "secret" not in str(error.value)


@pytest.mark.parametrize("name", built_in())
def test_every_built_in_dataset_has_credit_and_checksums(name):
    dataset = Declaration.read(built_in()[name])
    assert dataset.name == name
    assert dataset.credit
    assert all(file.checksum for file in dataset.files)
