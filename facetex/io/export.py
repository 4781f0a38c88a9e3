"""A head as GLB, OBJ or PLY: life size in metres, y up, facing +z, counter-clockwise."""

import os
import re
import zlib
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from facetex.io.files import PathLike, atomic, check_suffix, write_file
from facetex.io.images import encode_png, to_bytes

if TYPE_CHECKING:
    from trimesh import Trimesh

MESH_SUFFIXES = (".glb", ".obj", ".ply")

_METRES_PER_CENTIMETRE = 0.01
_ROUGHNESS = 0.9  # the photo's own highlights are already in the texture


def write_textured(
    path: PathLike, vertices: np.ndarray, triangles: np.ndarray, uv: np.ndarray, texture: np.ndarray
) -> None:
    """Write GLB, or OBJ with the `files_written` beside it, from vertices in centimetres.

    `uv` is ``(N, 2)``, in [0, 1] with v up; row 0 of the sRGB `texture` is its top.
    """
    suffix, paths = check_suffix(path, (".glb", ".obj")), files_written(path)
    mesh, picture = _geometry(vertices, triangles), Image.fromarray(to_bytes(texture))
    contents = [_glb(mesh, uv, picture)] if suffix == ".glb" else _obj(mesh, uv, picture, paths)
    with ExitStack() as stack:  # all are written before any is put in place, the mesh last
        for target, content in zip(paths, contents, strict=True):
            stack.enter_context(atomic(target)).write_bytes(content)


def write_ply(
    path: PathLike, vertices: np.ndarray, triangles: np.ndarray, colours: np.ndarray
) -> None:
    """Write PLY with an sRGB colour at each vertex, from vertices in centimetres."""
    from trimesh.exchange.ply import export_ply
    from trimesh.visual import ColorVisuals

    mesh = _geometry(vertices, triangles)
    mesh.visual = ColorVisuals(mesh, vertex_colors=to_bytes(colours))
    write_file(path, export_ply(mesh, vertex_normal=True))


def files_written(path: PathLike) -> list[Path]:
    """`path`, and for ``head.obj`` also ``head.mtl`` and ``head_texture.png``.

    OBJ is UTF-8 and its readers split at spaces, so those two names have neither spaces nor
    bytes of another encoding.
    """
    path = Path(path)
    if path.suffix.lower() != ".obj":
        return [path]
    stem = re.sub(r"^-|[\s#\\\ud800-\udfff]", "_", path.stem)
    if stem != path.stem:
        stem += f"_{zlib.crc32(os.fsencode(path.stem)):08x}"
    return [path, path.with_name(f"{stem}.mtl"), path.with_name(f"{stem}_texture.png")]


def _geometry(vertices: np.ndarray, triangles: np.ndarray) -> Trimesh:
    from trimesh import Trimesh

    from facetex.mesh.mesh import vertex_normals

    metres = np.asarray(vertices, float) * _METRES_PER_CENTIMETRE
    normals = vertex_normals(metres, triangles)
    normals[~normals.any(axis=1)] = (0, 0, 1)  # glTF requires unit length, even if unused
    return Trimesh(metres, triangles, vertex_normals=normals, process=False)


def _obj(mesh: Trimesh, uv: np.ndarray, picture: Image.Image, paths: list[Path]) -> list[bytes]:
    from trimesh.exchange.obj import export_obj
    from trimesh.visual import TextureVisuals
    from trimesh.visual.material import SimpleMaterial

    mesh.visual = TextureVisuals(uv, SimpleMaterial(name="skin"))
    text = export_obj(mesh, include_normals=True, mtl_name=paths[1].name, header=None)
    material = f"newmtl skin\nKa 0 0 0\nKd 1 1 1\nKs 0 0 0\nillum 1\nmap_Kd {paths[2].name}\n"
    return [text.encode(), material.encode(), encode_png(np.asarray(picture))]


def _glb(mesh: Trimesh, uv: np.ndarray, picture: Image.Image) -> bytes:
    from trimesh import Scene
    from trimesh.exchange.gltf import export_glb
    from trimesh.visual import TextureVisuals
    from trimesh.visual.material import PBRMaterial

    skin = PBRMaterial(
        name="skin",
        baseColorTexture=picture,
        metallicFactor=0.0,
        roughnessFactor=_ROUGHNESS,
        doubleSided=True,  # a face is an open shell
    )
    mesh.visual = TextureVisuals(uv, skin)
    scene = Scene()
    scene.add_geometry(mesh, geom_name="head")
    return export_glb(scene, include_normals=True)
