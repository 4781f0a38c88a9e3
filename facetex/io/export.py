"""A head as GLB, OBJ or PLY: life size in metres, y up, facing +z, counter-clockwise."""

import io
import re
import zlib
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from facetex.errors import InputError
from facetex.io.files import PathLike, atomic, check_suffix
from facetex.io.images import read_photo, to_bytes

if TYPE_CHECKING:
    from trimesh import Trimesh
    from trimesh.visual.material import PBRMaterial

MESH_SUFFIXES = (".glb", ".obj", ".ply")

_METRES_PER_CENTIMETRE = 0.01
_ROUGHNESS = 0.9  # the photo's own highlights are already in the texture


def write_mesh(
    path: PathLike,
    vertices_cm: np.ndarray,
    triangles: np.ndarray,
    *,
    uv: np.ndarray | None = None,
    texture: np.ndarray | None = None,
    colours: np.ndarray | None = None,
) -> None:
    """Write the format that the suffix names. An OBJ comes with the `files_written` beside it.

    `uv` is per vertex ``(N, 2)`` or per corner ``(T, 3, 2)``, in [0, 1] with v up; row 0 of the
    sRGB `texture` is its top. `colours` is sRGB per vertex. GLB and OBJ prefer the texture and PLY
    the colours; each makes do with the other.
    """
    suffix = check_suffix(path, MESH_SUFFIXES)
    if (uv is None) != (texture is None):
        raise InputError("uv and texture must be given together")
    if suffix == ".ply" and colours is not None:
        uv = texture = None
    mesh, uv = _geometry(vertices_cm, triangles, uv)
    paths = files_written(path)
    if uv is not None and texture is not None:
        if suffix == ".ply":
            contents = [_ply(mesh, _sampled(texture, uv))]
        elif suffix == ".glb":
            contents = [_textured_glb(mesh, uv, texture)]
        else:
            contents = _textured_obj(mesh, uv, texture, paths)
    else:
        contents = [{".ply": _ply, ".glb": _coloured_glb, ".obj": _obj}[suffix](mesh, colours)]
    with ExitStack() as stack:  # all are written before any is put in place, the mesh last
        for target, content in zip(paths, contents, strict=False):
            stack.enter_context(atomic(target)).write_bytes(content)


def files_written(path: PathLike) -> list[Path]:
    """`path`, and for ``head.obj`` also ``head.mtl`` and ``head_texture.png``.

    OBJ readers split file names at spaces, so those two names never have any.
    """
    path = Path(path)
    if path.suffix.lower() != ".obj":
        return [path]
    stem = re.sub(r"^-|[\s#\\]", "_", path.stem)
    if stem != path.stem:
        stem += f"_{zlib.crc32(path.stem.encode()):08x}"
    return [path, path.with_name(f"{stem}.mtl"), path.with_name(f"{stem}_texture.png")]


def _geometry(
    vertices_cm: np.ndarray, triangles: np.ndarray, uv: np.ndarray | None
) -> tuple["Trimesh", np.ndarray | None]:
    """The mesh and a uv for each of its vertices. Where seams split it, shading stays smooth."""
    from trimesh import Trimesh

    vertices = np.asarray(vertices_cm, float) * _METRES_PER_CENTIMETRE
    corners = vertices[triangles]
    face_normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    normals = np.zeros_like(vertices)
    np.add.at(normals, triangles, face_normals[:, None])
    normals[~normals.any(axis=1)] = (0, 0, 1)  # glTF requires unit length, even if unused
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    if uv is not None and uv.ndim == 3:
        table = np.column_stack([triangles.ravel(), uv.reshape(-1, 2)])
        table, faces = np.unique(table, axis=0, return_inverse=True)
        kept, uv = table[:, 0].astype(int), table[:, 1:]
        vertices, normals, triangles = vertices[kept], normals[kept], faces.reshape(-1, 3)
    return Trimesh(vertices, triangles, vertex_normals=normals, process=False), uv


def _sampled(texture: np.ndarray, uv: np.ndarray) -> np.ndarray:
    from scipy.ndimage import map_coordinates

    pixels = read_photo(texture).pixels
    where = [(1 - uv[:, 1]) * pixels.shape[0] - 0.5, uv[:, 0] * pixels.shape[1] - 0.5]
    planes = (
        map_coordinates(plane, where, order=1, mode="nearest")
        for plane in np.moveaxis(pixels, 2, 0)
    )
    return np.column_stack(list(planes))


def _picture(texture: np.ndarray) -> Image.Image:
    return Image.fromarray(to_bytes(texture)).convert("RGB")


def _ply(mesh: "Trimesh", colours: np.ndarray | None) -> bytes:
    from trimesh.exchange.ply import export_ply

    return export_ply(_painted(mesh, colours), vertex_normal=True)


def _obj(mesh: "Trimesh", colours: np.ndarray | None) -> bytes:
    from trimesh.exchange.obj import export_obj

    return export_obj(_painted(mesh, colours), include_normals=True, header=None).encode()


def _painted(mesh: "Trimesh", colours: np.ndarray | None) -> "Trimesh":
    from trimesh.visual import ColorVisuals

    if colours is not None:
        mesh.visual = ColorVisuals(mesh, vertex_colors=to_bytes(colours))
    return mesh


def _textured_obj(
    mesh: "Trimesh", uv: np.ndarray, texture: np.ndarray, paths: list[Path]
) -> list[bytes]:
    from trimesh.exchange.obj import export_obj
    from trimesh.visual import TextureVisuals
    from trimesh.visual.material import SimpleMaterial

    mesh.visual = TextureVisuals(uv, SimpleMaterial(name="skin"))
    text = export_obj(mesh, include_normals=True, mtl_name=paths[1].name, header=None)
    material = f"newmtl skin\nKa 0 0 0\nKd 1 1 1\nKs 0 0 0\nillum 1\nmap_Kd {paths[2].name}\n"
    png = io.BytesIO()
    _picture(texture).save(png, "PNG", compress_level=3)
    return [text.encode(), material.encode(), png.getvalue()]


def _textured_glb(mesh: "Trimesh", uv: np.ndarray, texture: np.ndarray) -> bytes:
    from trimesh.visual import TextureVisuals

    mesh.visual = TextureVisuals(uv, _skin(_picture(texture)))
    return _glb(mesh)


def _coloured_glb(mesh: "Trimesh", colours: np.ndarray | None) -> bytes:
    from trimesh.visual import TextureVisuals

    mesh.visual = visual = TextureVisuals(material=_skin(None))
    if colours is not None:  # glTF's vertex colours are linear, unlike its textures
        srgb = read_photo(colours[None]).pixels[0]
        linear = np.where(srgb <= 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)
        visual.vertex_attributes["color"] = to_bytes(linear)
    return _glb(mesh)


def _skin(texture: Image.Image | None) -> "PBRMaterial":
    from trimesh.visual.material import PBRMaterial

    return PBRMaterial(
        name="skin",
        baseColorTexture=texture,
        metallicFactor=0.0,
        roughnessFactor=_ROUGHNESS,
        doubleSided=True,  # a face is an open shell
    )


def _glb(mesh: "Trimesh") -> bytes:
    from trimesh import Scene
    from trimesh.exchange.gltf import export_glb

    scene = Scene()
    scene.add_geometry(mesh, geom_name="head")
    return export_glb(scene, include_normals=True)
