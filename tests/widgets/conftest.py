"""A real JupyterLab, started as a user starts it, and a browser on it."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import nbformat
import pytest

PATIENCE = 300
"""Seconds to wait for anything. Only a failure waits this long."""
CHROMIUM_FLAGS = [
    "--use-angle=swiftshader",
    "--enable-unsafe-swiftshader",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]
SETTINGS = {
    "LabApp": {
        "expose_app_in_browser": True,
        "extension_manager": "readonly",
        "check_for_updates_class": "jupyterlab.NeverCheckForUpdate",
    },
    "ServerApp": {"port_retries": 500},
}


class Lab:
    """A ``page`` on the JupyterLab that serves ``folder``."""

    def __init__(self, page, folder, address):
        self.page, self.folder = page, folder
        page.set_default_timeout(1000 * PATIENCE)
        page.goto(address)
        page.wait_for_function("window.jupyterapp")
        page.evaluate("async () => { await jupyterapp.restored; }")

    def command(self, name, **arguments):
        call = "async ([name, options]) => { await jupyterapp.commands.execute(name, options); }"
        self.page.evaluate(call, [name, arguments])

    def run(self, name, **parameters):
        """Edit a notebook's parameters, open it and run all its cells. Returns its panels."""
        (path,) = self.folder.glob(f"{name}*.ipynb")
        notebook = nbformat.read(path, 4)
        cell = next(c for c in notebook.cells if "parameters" in c.metadata.get("tags", ()))
        cell.source += "".join(f"\n{key} = {value!r}" for key, value in parameters.items())
        nbformat.write(notebook, path)
        self.command("docmanager:open", path=path.name)
        kernel = "jupyterapp.shell.currentWidget?.sessionContext?.session?.kernel"
        self.page.wait_for_function(f"{kernel}?.connectionStatus == 'connected'")
        self.page.wait_for_function(f"async () => {kernel}.info")
        self.command("notebook:run-all-cells")
        assert not self.page.locator(".jp-RenderedText:has-text('Traceback')").all_inner_texts()
        return self.page.locator(".facetex-panel")

    def until(self, condition):
        """Wait for a function to return something true, and return that."""
        deadline = time.monotonic() + PATIENCE
        while not (result := condition()):
            assert time.monotonic() < deadline, "the page never came to that"
            self.page.wait_for_timeout(250)
        return result


def listening(log):
    """The address in a server's log, once it answers: it is printed a moment early."""
    if found := re.search(r"http://127.0.0.1:(\d+)/lab\?token=\w+\n", log):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", int(found[1]))) == 0 and found[0].strip()
    return None


@contextmanager
def serving(home, **environment):
    """Run `facetex lab` with no settings but the tests' own. Gives its folder and address."""
    for variable in ("CONFIG", "RUNTIME", "DATA"):
        environment[f"JUPYTER_{variable}_DIR"] = str(home)
    (home / "jupyter_lab_config.json").write_text(json.dumps(SETTINGS))
    log, folder = home / "log", home / "notebooks"
    command = [sys.executable, "-m", "facetex", "lab", folder, "--no-browser"]
    with (
        log.open("w") as stream,
        subprocess.Popen(command, stderr=stream, env=os.environ | environment) as server,
    ):
        try:
            while not (address := listening(log.read_text())):
                assert server.poll() is None, log.read_text()
                time.sleep(0.1)
            yield folder, address
        finally:
            server.terminate()


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS)


@pytest.fixture
def lab(browser, tmp_path):
    """JupyterLab with no source data and an empty cache."""
    with (
        serving(tmp_path, FACETEX_DATA=str(tmp_path), FACETEX_CACHE=str(tmp_path)) as (
            folder,
            address,
        ),
        browser.new_context(viewport={"width": 1400, "height": 1100}) as context,
    ):
        yield Lab(context.new_page(), folder, address)
