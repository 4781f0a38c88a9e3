"""Downloads, against a server on loopback that stands in for every address."""

import hashlib
import io
import tarfile
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from facetex.cli import main
from facetex.errors import DataError
from facetex.io import sources

FILES = {
    "ict/mean.obj": b"v 0 0 0",
    "ict/vertex_indices.json": b"{}",
    "london/front/001.jpg": b"front",
    "london/side/001.jpg": b"side",
    "london/info.csv": b"id",
    "models/net.onnx": b"weights",
}


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def tarred(members, compression="gz"):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=f"w:{compression}") as archive:
        for name, content in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return buffer.getvalue()


ICT = {"kit/old/mean.obj": b"?", "kit/x/mean.obj": b"v 0 0 0", "kit/vertex_indices.json": b"{}"}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path[1:])
        part, fault = self.path[1:].removeprefix("second/"), next(self.server.faults, None)
        if part not in self.server.parts or fault == 503:
            return self.send_error(fault or 404)
        content = self.server.parts[part]
        self.send_response(200)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        cut = part in self.server.cut or fault == "cut"
        self.wfile.write(content[: len(content) // 2] if cut else content)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.asked, server.cut, server.faults = [], set(), iter(())
    server.parts = {
        "ict": tarred(ICT),
        "london/front": zipped({"any/001.jpg": b"front", "__MACOSX/any/._001.jpg": b"junk"}),
        "london/side": zipped({"001.jpg": b"side"}),
        "london/info.csv": b"id",
        "models/net.onnx": b"weights",
    }
    table = tmp_path / "checksums"
    table.write_text("".join(f"{hashlib.sha256(c).hexdigest()}  {n}\n" for n, c in FILES.items()))
    site = f"http://127.0.0.1:{server.server_port}"
    addresses = {part: [f"{site}/{part}", f"{site}/second/{part}"] for part in server.parts}
    monkeypatch.setattr("pooch.core.time.sleep", lambda _: None)
    monkeypatch.setattr(sources, "ADDRESSES", addresses)
    monkeypatch.setattr(sources, "_CHECKSUMS", table)
    monkeypatch.setenv("FACETEX_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("FACETEX_DATA", raising=False)
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    yield server
    server.shutdown()
    server.server_close()


def stored(folder):
    paths = (path for path in folder.rglob("*") if path.is_file() and path.name != ".lock")
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def test_fetch_lays_out_the_verified_files_once(server, tmp_path, capsys):
    assert not any(map(sources.at_hand, sources.GROUPS))
    assert main(["fetch"]) == main(["fetch"]) == 0
    assert "100%" in capsys.readouterr().err
    assert sorted(server.asked) == sorted(server.parts)
    loose = {name: content for name, content in FILES.items() if not name.startswith("ict")}
    assert stored(tmp_path / "cache/data") == loose | {"ict-facekit.tar.gz": server.parts["ict"]}
    assert dict(sources.ict_members()) == {"mean.obj": b"v 0 0 0", "vertex_indices.json": b"{}"}


@pytest.mark.parametrize(
    ("faults", "address"),
    [
        ([503], "models/net.onnx"),
        (["cut", 503], "models/net.onnx"),
        ([503] * 3, "second/models/net.onnx"),
    ],
)
def test_a_download_is_retried_and_then_tried_elsewhere(server, faults, address):
    server.faults = iter(faults)
    assert (sources.locate("models") / "net.onnx").read_bytes() == b"weights"
    assert server.asked[len(faults) :] == [address]


def test_a_broken_download_continues_with_the_part_that_broke(server):
    server.cut = {"london/side"}
    with pytest.raises(DataError, match="cannot download"):
        sources.locate("london")
    assert not sources.at_hand("london")
    server.cut, server.asked = set(), []
    assert (sources.locate("london") / "side/001.jpg").read_bytes() == b"side"
    assert server.asked == ["london/side", "london/info.csv"]


@pytest.mark.parametrize(
    ("part", "content", "message"),
    [
        ("models/net.onnx", b"other", "net.onnx .* wrong checksum"),
        ("london/front", zipped({"001.jpg": b"other"}), "001.jpg .* wrong checksum"),
        ("london/front", b"<html>Sign in</html>", "damaged"),
        ("ict", tarred({"mean.obj": b"v 0 0 0"}), "vertex_indices.json is missing"),
        ("ict", tarred(ICT)[:90], "damaged"),
    ],
    ids=["file", "member", "page", "missing", "truncated"],
)
def test_wrong_content_is_never_stored(server, tmp_path, part, content, message):
    server.parts[part] = content
    with pytest.raises(DataError, match=f"^cannot download http.*{message}"):
        sources.locate(part.split("/")[0])
    assert stored(tmp_path / "cache") == {}


def test_runs_that_share_a_cache_download_once(server):
    with ThreadPoolExecutor(3) as pool:
        assert len(set(pool.map(sources.locate, ["london"] * 3))) == 1
    assert len(server.asked) == 3


def test_offline_names_both_ways_out(server):
    server.shutdown()
    server.server_close()
    for download in (True, False):
        with pytest.raises(DataError, match=r"FACETEX_DATA.*--database studio"):
            sources.locate("ict", download=download)


def test_the_data_folder_is_used_and_never_written(server, tmp_path, monkeypatch):
    data = tmp_path / "given"
    data.mkdir()
    (data / "ict-facekit.tar.xz").write_bytes(tarred(ICT, "xz"))
    monkeypatch.setenv("FACETEX_DATA", str(data))
    assert sources.fetch()["ict"].parent == data
    assert "ict" not in server.asked
    assert list(data.iterdir()) == [data / "ict-facekit.tar.xz"]


def test_a_network_damaged_on_disk_is_named(server):
    (sources.locate("models") / "net.onnx").write_bytes(b"weight")
    with pytest.raises(DataError, match=r"net\.onnx: wrong checksum"):
        sources.locate("models")


def test_every_pinned_file_has_one_address():
    pinned = [name for part in sources.ADDRESSES for name in sources._pinned(part)]
    assert sorted(pinned) == sorted(sources._checksums(sources._CHECKSUMS))
    assert sum(name.endswith(".jpg") for name in pinned) == 102 * 5
