import csv
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest


class Mirror:
    """A folder served on loopback, and the paths that were asked for."""

    def __init__(self, root):
        self.root, self.requests = root, []

    def file(self, remote):
        path = self.root / remote.repository / remote.path
        path.parent.mkdir(parents=True, exist_ok=True)
        return path


@pytest.fixture(autouse=True)
def mirror(tmp_path, monkeypatch):
    """Every test gets it, so that none can reach a real source."""
    served = Mirror(tmp_path / "served")
    served.root.mkdir()

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            served.requests.append(self.path)
            super().do_GET()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), partial(Handler, directory=served.root)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("NEUROSIR_MIRROR", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("NEUROSIR_DATA", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield served
        server.shutdown()


@pytest.fixture
def real_mirror(mirror, real_data):
    """The mirror with the unmodified real files, each at the address that it came from."""
    for row in csv.DictReader((real_data / "MANIFEST.tsv").read_text().splitlines(), delimiter="\t"):
        link = mirror.root / row["github_repo"] / row["commit"] / row["path"]
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(real_data / row["file"])
    return mirror
