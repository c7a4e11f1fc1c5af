import base64
import os
import re
import signal
import stat

import httpx
import psutil
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.processes import Machine, Till, free_port

DROP = """([data]) => {
    const bytes = Uint8Array.from(atob(data), (character) => character.charCodeAt(0));
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([bytes], "photo.jpg", { type: "image/jpeg" }));
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


def printed(process, label):
    return re.search(rf"{label}: +(\S+)", process.log.read_text())[1]


def test_a_newcomer_drops_a_banana_on_the_page(tmp_path, real_recipe, grocery, chromium):
    banana = min((grocery / "val" / "Fruit" / "Banana").iterdir()).read_bytes()
    with Machine(tmp_path) as machine, sync_playwright() as playwright:
        hub, process = machine.up()
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        requested, failed = [], []
        page.on("request", lambda request: requested.append(request.url))
        page.on("response", lambda response: response.status < 400 or failed.append(response.url))
        page.on("pageerror", lambda error: failed.append(error))

        page.goto(printed(process, "Sign in"))
        page.evaluate(DROP, [base64.b64encode(banana).decode()])
        expect(page.locator("#answer h2")).to_contain_text("Banana", timeout=60_000)
        expect(page.locator("#answer li").first).to_contain_text("4011")

        page.set_input_files("[type=file]", {"name": "a.jpg", "mimeType": "", "buffer": b"text"})
        expect(page.get_by_role("alert")).to_contain_text("not a JPEG", timeout=30_000)

        page.get_by_role("link", name="Overview").click()
        page.get_by_role("link", name="Starter store").click()
        expect(page.get_by_role("row", name="Local lane")).to_contain_text("Up to date")
        page.goto(f"{hub}/api/docs")
        expect(page.get_by_text("/api/v1/lane/uploads")).to_be_visible(timeout=30_000)

        assert failed == []
        assert [url for url in requested if not url.startswith((hub, "data:"))] == []
        till = Till(printed(process, "Till API").removesuffix("/v1/status"))
        assert till.first_choice(banana) == "Banana"


def test_up_stops_whichever_thread_takes_the_signal(tmp_path, tiny_encoder):
    with Machine(tmp_path) as machine:
        _, process = machine.up()
        # Linux prefers the thread whose id it is given.
        threads = [one.id for one in psutil.Process(process.pid).threads()]
        os.kill(threads[1], signal.SIGTERM)
        assert process.wait(timeout=30) == 0


def test_up_keeps_its_secrets_store_and_lane_across_a_restart(tmp_path, tiny_encoder):
    with Machine(tmp_path) as machine:
        _, first = machine.up()
        assert "already up" in machine.run("up", "--port", free_port(), check=False).stderr
        key = tmp_path / "hub" / "secrets" / "signing-key"
        secret = key.read_text()
        first.terminate()
        assert first.wait(20) == 0
        assert "Traceback" not in first.log.read_text()

        hub, second = machine.up()
        with httpx.Client(base_url=hub, follow_redirects=True, trust_env=False) as browser:
            browser.get(printed(second, "Sign in")).raise_for_status()
            counts = [
                len(browser.get(f"/api/v1/{kind}").json()["results"])
                for kind in ("stores", "lanes")
            ]

        assert counts == [1, 1]
        assert key.read_text() == secret
        assert stat.S_IMODE(key.stat().st_mode) == 0o600
        assert (
            httpx.get(printed(second, "Till API"), trust_env=False).json()["sync_problem"] is None
        )


@pytest.mark.parametrize(
    "command", [["up", "--port", "0"], ["train", "--names", "names", "--out", "m"]]
)
def test_no_network_gets_a_message_about_a_local_folder(command, tmp_path):
    (tmp_path / "names").write_text("Banana")
    nowhere = {
        "HF_ENDPOINT": f"http://127.0.0.1:{free_port()}",
        "HF_HUB_CACHE": str(tmp_path / "none"),
        "FRESHLANE_CACHE_DIR": str(tmp_path / "cache"),
        "FRESHLANE_ENCODER_DIR": "",
    }
    result = Machine(tmp_path, **nowhere).run(*command, check=False)

    assert result.returncode == 1
    assert "could not be downloaded" in result.stderr
    assert "set FRESHLANE_ENCODER_DIR" in result.stderr
