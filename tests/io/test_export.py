"""Exports are read back by readers written here from each format's specification."""

import io
import json
import struct

import numpy as np
import pytest
from PIL import Image

from facetex.errors import InputError
from facetex.io.export import files_written, write_ply, write_textured

# A card 20 cm wide and 30 cm high that faces +z; its texture has four coloured quarters.
VERTICES = np.array([[-10, -15, 0], [10, -15, 0], [10, 15, 0], [-10, 15, 0]], np.float32)
TRIANGLES = np.array([[0, 1, 2], [0, 2, 3]], np.int32)
UV = np.array([[0.25, 0.25], [0.75, 0.25], [0.75, 0.75], [0.25, 0.75]])
COLOURS = np.array([[200, 40, 40], [40, 200, 40], [40, 40, 200], [128, 128, 128]], np.uint8)
TEXTURE = COLOURS[[[3, 2], [0, 1]]].repeat(8, 0).repeat(8, 1).astype(np.float32) / 255


def texel(image, u, from_top):
    return image[(from_top * len(image)).astype(int), (u * image.shape[1]).astype(int)]


def read_glb(path):
    content = path.read_bytes()
    magic, version, total, length = struct.unpack_from("<4sIII", content)
    assert (magic, version, total) == (b"glTF", 2, len(content))
    tree, binary = json.loads(content[20 : 20 + length]), content[28 + length :]

    def view(index):
        entry = tree["bufferViews"][index]
        return binary[entry.get("byteOffset", 0) :][: entry["byteLength"]]

    def accessor(index):
        entry = tree["accessors"][index]
        dtype = {5121: "u1", 5125: "<u4", 5126: "<f4"}[entry["componentType"]]
        return np.frombuffer(view(entry["bufferView"]), dtype).reshape(entry["count"], -1)

    assert not any({"matrix", "rotation", "scale"} & node.keys() for node in tree["nodes"])
    primitive = tree["meshes"][0]["primitives"][0]
    values = {name: accessor(index) for name, index in primitive["attributes"].items()}
    material = tree["materials"][primitive["material"]]["pbrMetallicRoughness"]
    assert material["metallicFactor"] == 0
    assert material.get("baseColorFactor", [1] * 4) == [1] * 4
    image = np.asarray(Image.open(io.BytesIO(view(tree["images"][0]["bufferView"]))))
    colours = texel(image, *values["TEXCOORD_0"].T)
    corners = accessor(primitive["indices"]).reshape(-1, 3)
    return values["POSITION"][corners], values["NORMAL"][corners], colours[corners]


def statements(path):
    table = {}
    for key, *words in filter(None, map(str.split, path.read_text("utf-8").splitlines())):
        table.setdefault(key, []).append(words)
    return table


def read_obj(path):
    obj = statements(path)
    faces = np.array([[corner.split("/") for corner in face] for face in obj["f"]])
    v, vn = (
        np.array(obj[k], float)[faces[..., i].astype(int) - 1] for k, i in [("v", 0), ("vn", 2)]
    )
    [[library]] = obj["mtllib"]
    material = statements(path.parent / library)
    assert material["newmtl"] == obj["usemtl"]
    assert material["Kd"] == [["1", "1", "1"]]
    [[name]] = material["map_Kd"]
    uv = np.array(obj["vt"], float)[faces[..., 1].astype(int) - 1]
    return v, vn, texel(np.asarray(Image.open(path.parent / name)), uv[..., 0], 1 - uv[..., 1])


def read_ply(path):
    header, body = path.read_bytes().split(b"end_header\n", 1)
    lines = [line.split() for line in header.decode().splitlines()]
    assert ["format", "binary_little_endian", "1.0"] in lines
    count = next(int(line[2]) for line in lines if line[:2] == ["element", "vertex"])
    fields = [line[1:] for line in lines if line[0] == "property" and line[1] != "list"]
    dtype = [(name, {"float": "<f4", "uchar": "u1"}[kind]) for kind, name in fields]
    vertices = np.frombuffer(body, dtype, count)
    faces = np.frombuffer(body, [("n", "u1"), ("v", "<i4", 3)], offset=vertices.nbytes)["v"]
    groups = ["x y z", "nx ny nz", "red green blue"]
    return [np.stack([vertices[name][faces] for name in group.split()], -1) for group in groups]


READERS = {".glb": read_glb, ".obj": read_obj, ".ply": read_ply}


@pytest.mark.parametrize("suffix", READERS)
def test_another_reader_sees_the_same_card_in_metres(tmp_path, suffix):
    path = tmp_path / f"Zoë 头 #1{suffix.upper()}"
    if suffix == ".ply":
        write_ply(path, VERTICES, TRIANGLES, COLOURS / 255)
    else:
        write_textured(path, VERTICES, TRIANGLES, UV, TEXTURE)
    corners, normals, colours = READERS[suffix](path)
    np.testing.assert_allclose(corners, VERTICES[TRIANGLES] / 100, atol=1e-6)
    np.testing.assert_allclose(normals.reshape(-1, 3), [[0, 0, 1]] * 6, atol=1e-6)
    np.testing.assert_allclose(colours, COLOURS[TRIANGLES], atol=0.01)
    assert set(tmp_path.iterdir()) <= set(files_written(path))


def test_an_obj_leaves_the_photo_of_the_same_name_alone(tmp_path):
    (tmp_path / "face.png").write_bytes(b"photo")
    write_textured(tmp_path / "face.obj", VERTICES, TRIANGLES, UV, TEXTURE)
    assert (tmp_path / "face.png").read_bytes() == b"photo"


def test_an_obj_whose_name_is_not_utf8_still_finds_its_texture(tmp_path):
    path = tmp_path / "Zo\udceb.obj"
    try:
        path.touch()
    except OSError:
        pytest.skip("this file system takes only UTF-8 names")
    write_textured(path, VERTICES, TRIANGLES, UV, TEXTURE)
    np.testing.assert_allclose(read_obj(path)[2], COLOURS[TRIANGLES], atol=0.01)


def test_similar_names_do_not_share_a_texture():
    assert not set(files_written("a b.obj")) & set(files_written("a_b.obj"))


def test_an_unknown_suffix_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"\.glb, \.obj"):
        write_textured(tmp_path / "head.stl", VERTICES, TRIANGLES, UV, TEXTURE)
