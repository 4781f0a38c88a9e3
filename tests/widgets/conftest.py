"""The notebooks run in this process; a real JupyterLab as a user starts it, and a browser."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from unittest import mock

import nbformat
import pytest

from facetex.batch.notebooks import read_notebook
from facetex.widgets import Report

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
        self.address = address
        self.load()

    def load(self):
        self.page.goto(f"{self.address}&reset")
        self.page.wait_for_function("window.jupyterapp")
        self.page.evaluate("async () => { await jupyterapp.restored; }")

    def command(self, name, **arguments):
        call = "async ([name, options]) => { await jupyterapp.commands.execute(name, options); }"
        self.page.evaluate(call, [name, arguments])

    def open(self, name):
        self.command("docmanager:open", path=name)
        kernel = "jupyterapp.shell.currentWidget?.sessionContext?.session?.kernel"
        self.page.wait_for_function(f"{kernel}?.connectionStatus == 'connected'")
        self.page.wait_for_function(f"async () => {kernel}.info")

    def run(self, name, only="", **parameters):
        """Edit a notebook's parameters, open it and run all its cells. Returns its panels.

        With ``only``, the cells after the start are left out unless they hold that text.
        """
        (self.path,) = self.folder.glob(f"{name}*.ipynb")
        notebook = nbformat.read(self.path, 4)
        notebook.cells[1].source += "".join(f"\n{k} = {v!r}" for k, v in parameters.items())
        notebook.cells[3:] = [cell for cell in notebook.cells[3:] if only in cell.source]
        nbformat.write(notebook, self.path)
        self.open(self.path.name)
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


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """JupyterLab with no source data and an empty cache."""
    home = tmp_path_factory.mktemp("lab")
    with serving(home, FACETEX_DATA=str(home), FACETEX_CACHE=str(home)) as served:
        yield served


@pytest.fixture
def lab(browser, server):
    """A window of a projector's size on that JupyterLab."""
    with browser.new_context(viewport={"width": 1280, "height": 720}) as context:
        lab = Lab(context.new_page(), *server)
        yield lab
        lab.page.evaluate("() => jupyterapp.serviceManager.sessions.shutdownAll()")


@pytest.fixture(scope="session")
def book(small_path):
    """Runs a notebook on the small studio, after ``edit`` has replaced a text in it.

    Gives what it keeps by name, and its ``report``. One that is not edited runs only once.
    """
    done = {}

    def run(name, *edit, **parameters):
        key = name, edit, *parameters.items()
        if key not in done:
            first, *cells = read_notebook(name).code
            source, names = "\n".join(cells), {}
            assert not edit or edit[0] in source
            exec(first, names)
            names |= {"database": str(small_path)} | parameters
            with mock.patch.object(Report, "keep", side_effect=lambda _, shown: shown) as keep:
                exec(source.replace(*edit) if edit else source, names)
            done[key] = dict(call.args for call in keep.call_args_list)
            done[key]["report"] = names["report"]
        return done[key]

    return run
