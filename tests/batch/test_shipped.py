import re
import socket
import subprocess
import sys
import time

import psutil
import pytest
import requests

from facetex.batch.shipped import shipped_notebooks, working_folder


def test_an_installed_package_copies_notebooks_and_keeps_edits(ship, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ship.chmod(0o444)
    copy = working_folder() / ship.name
    assert copy == tmp_path / "facetex-notebooks" / ship.name
    assert copy.read_bytes() == ship.read_bytes() and copy.stat().st_mode & 0o200
    copy.write_text("edited")
    ship.with_name("07_new.ipynb").write_text("new")
    working_folder()
    assert (copy.read_text(), copy.with_name("07_new.ipynb").read_text()) == ("edited", "new")


def hosts(process):
    sockets = psutil.Process(process.pid).net_connections()
    return {each.laddr.ip for each in sockets if each.status == "LISTEN"}


@pytest.mark.slow
def test_lab_serves_on_loopback_with_a_token(tmp_path, monkeypatch):
    for variable in ("JUPYTER_CONFIG_DIR", "JUPYTER_RUNTIME_DIR"):
        monkeypatch.setenv(variable, str(tmp_path / variable))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    folder = tmp_path / "my notebooks"
    folder.mkdir()
    (folder / "mine.txt").write_text("mine")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    command = [sys.executable, "-m", "facetex", "lab", folder, "--no-browser", "--port", port]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            found = (
                re.search(r"(http://127.0.0.1:\d+)/lab\?(token=\w+)", s) for s in server.stderr
            )
            address, token = next(filter(None, found)).groups()
            while not (listening := hosts(server)):  # the address is printed a moment early
                assert server.poll() is None
                time.sleep(0.05)
            assert listening == {"127.0.0.1"}
            page = f"{address}/api/contents/mine.txt"
            assert requests.get(page, timeout=60).status_code == 403
            assert requests.get(f"{page}?{token}", timeout=60).json()["content"] == "mine"
        finally:
            server.terminate()
            server.communicate()


def test_an_outdated_copy_is_named_and_kept(tmp_path, caplog):
    old = working_folder(tmp_path) / shipped_notebooks()[0].name
    old.write_text('{"metadata": {}}')
    working_folder(tmp_path)
    (warning,) = caplog.messages
    assert old.name in warning and "older" in warning and old.read_text() == '{"metadata": {}}'
