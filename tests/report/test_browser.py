"""The page in headless Chromium."""

import json
import os
import re
import shutil
import subprocess
from html.parser import HTMLParser

import pytest

from tests.report.conftest import MARKUP

FLAGS = [
    *["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"],
    *["--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND"],
    *["--enable-logging=stderr", "--virtual-time-budget=3000", "--window-size=1000,800", "--dump-dom"],
]
# Reads the vertex under the middle of the left side, before and after the controls are used.
DRIVER = """<script>
const canvas = document.getElementById("viewer-canvas");
window.requestAnimationFrame = (draw) => setTimeout(draw);
function point() {
  const box = canvas.getBoundingClientRect(), read = [];
  for (let x = 0.1; x < 0.4; x += 0.01) {
    const place = { clientX: box.left + x * box.width, clientY: box.top + box.height / 2 };
    canvas.dispatchEvent(new PointerEvent("pointermove", place));
    read.push(document.getElementById("viewer-readout").textContent);
  }
  console.log(read.filter(Boolean)[0]);
}
point();
document.querySelectorAll("#viewer-maps button")[1].click();
point();
for (let i = 0; i < 12; i++) canvas.dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowRight" }));
setTimeout(point, 100);
</script>"""


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data if self.lasttag != "script" else ""


def browse(path, scratch):
    """The page after its script has run, what it wrote to the console, and the requests that it made."""
    browser = shutil.which("chromium") or shutil.which("chromium-browser")
    if browser is None:
        pytest.skip("no chromium on PATH")
    as_root = ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    own = [f"--user-data-dir={scratch / 'profile'}", f"--log-net-log={scratch / 'net.json'}"]
    done = subprocess.run(
        [browser, *FLAGS, *as_root, *own, path.as_uri()],
        capture_output=True,
        encoding="utf-8",
        check=True,
        timeout=180,
    )
    console = re.findall(r':CONSOLE[^\]]*\] "(.*)", source', done.stderr)
    events = [event.get("params", {}) for event in json.loads((scratch / "net.json").read_text())["events"]]
    # The browser's own requests have no origin; those of a file have the opaque one.
    requests = [event["url"] for event in events if event.get("initiator") in ("null", "file://")]
    return Page(done.stdout), console, requests


def test_the_page_opens_cleanly_and_markup_stays_text(hostile_page, tmp_path):
    page, console, requests = browse(hostile_page, tmp_path)
    assert (console, requests) == ([], [])
    assert ("div", {"id": "viewer"}) in page.tags
    assert all(f"{source}{MARKUP}" in page.text for source in ("title", "level", "column", "label", "id"))
    assert "<i>dx</i>" in page.text
    assert [tag for tag, _ in page.tags if tag in ("script", "i", "b")] == ["script", "script"]
    addresses = [attrs[name] for _, attrs in page.tags for name in ("src", "href") if name in attrs]
    assert addresses
    assert all(address.startswith(("data:", "#")) for address in addresses)
    policy = next(attrs["content"] for _, attrs in page.tags if "http-equiv" in attrs)
    assert policy.startswith("default-src 'none'")
    assert "unsafe" not in policy


def test_the_surface_turns_and_switches(hostile_page, tmp_path):
    html = re.sub(r"<meta http-equiv.*", "", hostile_page.read_text("utf-8"))
    (tmp_path / "driven.html").write_text(html.replace("</body>", f"{DRIVER}</body>"), "utf-8")
    _, console, _ = browse(tmp_path / "driven.html", tmp_path)
    effect, pip, turned = (
        re.fullmatch(r"Left, .*vertex (\d+), (\w+) \S+", line).groups() for line in console
    )
    assert (effect[1], pip[1]) == ("Effect", "PIP")
    assert effect[0] == pip[0] != turned[0]
