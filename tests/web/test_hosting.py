"""The nginx block of docs/hosting.md, in a real nginx."""

import json
import re
import shutil
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import httpx
import pytest
from playwright.sync_api import expect

from pages import BOX, copied, expect_counts, from_export_menu
from servers import Server, detail, free_port
from skipping import unavailable
from vocabularies import tiny_json

BLOCK = re.findall(r"(?s)```nginx\n(.*?)```", (Path(__file__).parents[2] / "docs/hosting.md").read_text("utf-8"))[0]


@contextmanager
def nginx(folder, location):
    if not (program := shutil.which("nginx")):
        unavailable("the hosting tests need nginx on PATH")
    port = free_port()
    scratch = "".join(f"{kind}_temp_path {folder};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {folder}/pid; events {{}}\n"
        f"http {{ access_log off; {scratch} server {{ listen 127.0.0.1:{port}; {location} }} }}"
    )
    with subprocess.Popen([program, "-e", "stderr", "-c", folder / "nginx.conf"]) as process:
        try:
            while process.poll() is None:
                with suppress(httpx.TransportError):
                    httpx.get(f"http://127.0.0.1:{port}/")
                    break
                time.sleep(0.02)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()


def test_under_a_prefix_everything_reads_and_nothing_writes(new_home, tmp_path, visit):
    with (
        Server(new_home(), "--root-path", "/tokens") as server,
        nginx(tmp_path, BLOCK.replace(":8000", f":{server.port}")) as url,
    ):
        page, failed = visit(f"{url}/tokens/"), []
        page.on("response", lambda response: response.status >= 400 and failed.append(response.url))
        page.fill(BOX, "What ")
        expect_counts(page, 2, 2, 2)
        assert f"{url}/tokens/tokenize" in copied(page, lambda: from_export_menu(page, "Copy as curl"))
        page.locator("[data-id]").first.click()
        page.get_by_role("link", name="3923").first.click()
        expect(page.locator("h1")).to_contain_text("Token 3923")
        for name, shown in (
            ("Chat", "#messages li"),
            ("Vocabulary", "tbody tr"),
            ("Workshop", ".notice"),
            ("API", ".opblock"),
        ):
            page.get_by_role("link", name=name, exact=True).click()
            expect(page.locator(shown).first).to_be_visible()
        assert not failed
        assert "--allow-writes" in detail(httpx.post(f"{url}/tokens/tokenizers", files={"file": tiny_json()}), 403)


def test_a_bare_proxy_in_front_of_a_local_server_cannot_write(server, tmp_path):
    with nginx(tmp_path, f"location / {{ proxy_pass {server.url}; proxy_http_version 1.0; }}") as url:
        assert httpx.get(f"{url}/tokenize?text=a").status_code == 200
        assert detail(httpx.post(f"{url}/tokenizers", files={"file": tiny_json()}), 403)


@pytest.mark.parametrize(
    ("path", "headers", "size", "status"),
    [
        ("/tokenizers", {"X-Real-IP": "203.0.113.7"}, 30_000_000, 403),
        ("/tokenize", {"Host": "other.example"}, 30_000_000, 403),
        ("/nothing", {}, 30_000_000, 404),
        ("/healthz", {}, 30_000_000, 405),
        ("/tokenize", {}, 70_000_000, 413),
    ],
)
def test_a_refusal_reaches_a_client_that_is_still_sending(server, tmp_path, path, headers, size, status):
    """urllib, as nginx does, asks for the connection to be closed, and sends more than a socket's buffers hold."""
    with nginx(tmp_path, BLOCK.replace(":8000", f":{server.port}")) as url:
        for base in (server.url, f"{url}/tokens"):
            with pytest.raises(HTTPError) as refusal:
                urlopen(Request(base + path, bytes(size), headers))
            with refusal.value as answer:
                assert answer.status == status and json.load(answer)["detail"]
