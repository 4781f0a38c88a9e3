"""The commands' options. One that is not given is left out, so the functions' defaults hold."""

import argparse
import math
import os
import re
import runpy
from collections.abc import Callable
from typing import Any, NoReturn


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(argument_default=argparse.SUPPRESS, **options)
        self._negative_number_matcher = re.compile(r"-\.?\d")  # --box -8,0,64,64 is a value

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see {self.prog} --help)\n")


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> NoReturn:
        from importlib.metadata import version

        print("facetex", version("facetex"))
        parser.exit()


def _number(kind: type, expected: str, accepts: Callable[[float], bool]) -> Callable[[str], Any]:
    def convert(text: str) -> Any:
        try:
            if accepts(value := kind(text)) and math.isfinite(value):
                return value
        except ValueError, OverflowError:
            pass
        raise argparse.ArgumentTypeError(f"expected {expected}, not {text!r}")

    return convert


_count = _number(int, "a whole number from 1", lambda value: value >= 1)
_whole = _number(int, "a whole number from 0", lambda value: value >= 0)
_positive = _number(float, "a positive number", lambda value: value > 0)
_weight = _number(float, "a number from 0, such as 0.5", lambda value: value >= 0)
_fraction = _number(float, "a number from 0 to 1", lambda value: 0 <= value <= 1)
_port = _number(int, "a port from 0 to 65535", lambda value: 0 <= value < 1 << 16)
_rank = _number(int, "all, or a whole number from 1", lambda value: value >= 1)


def _face(text: str) -> int | str:
    return "all" if text.lower() == "all" else _rank(text)


def _method(text: str) -> str:
    """A registered estimator's name. ``FILE.py:FUNCTION`` registers that function first."""
    if text in ("default", "network"):
        return text
    from facetex.inference.estimators import ESTIMATORS

    path, _, name = text.rpartition(":")
    if path.endswith(".py") and os.path.isfile(path):
        if not callable(function := runpy.run_path(path).get(name)):
            raise argparse.ArgumentTypeError(f"{path} has no function {name!r}")
        ESTIMATORS[text] = function
    if text not in ESTIMATORS:
        known = ", ".join(ESTIMATORS)
        raise argparse.ArgumentTypeError(f"expected {known} or FILE.py:FUNCTION, not {text!r}")
    return text


def _scored(text: str) -> str:
    return text if os.path.isdir(text) else _method(text)


def build_parser() -> argparse.ArgumentParser:
    """The parser of every command."""
    parser = _Parser(prog="facetex", description="Rebuild faces from tiny or damaged photos.")
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=summary)

    _add_photo_commands(command)
    _add_data_commands(command)
    _add_notebook_commands(command)
    return parser


def _add_photo_commands(command: Callable[[str, str], argparse.ArgumentParser]) -> None:
    enlarge = command("super-resolve", "Enlarge a small face, from one or more views of it.")
    enlarge.add_argument("--scale", type=_positive, required=True, help="how many times as large")
    complete = command("complete", "Remove glasses or other occlusion, or fill the hidden side.")
    complete.add_argument("--frontal", action="store_true", help="render the face from the front")
    reconstruct = command("reconstruct", "Make an ear-to-ear 3D head from views of one person.")
    restore = command("restore", "Remove grain, scratches, paint and covers from a face.")
    for parser in (enlarge, reconstruct):
        parser.add_argument("--frames", metavar="A:B", help="of a video clip, from A up to B")
    for parser in (complete, restore):
        parser.add_argument("--mask", help="an image whose white is replaced (default: find it)")
        parser.add_argument("--save-mask", metavar="FILE", help="write what was replaced")
        parser.add_argument("--segmenter", metavar="FILE", help="other weights for covers")
    kinds = "of glasses, covers and beard (default: glasses,covers)"
    complete.add_argument("--remove", metavar="KIND,...", help=kinds)

    for parser in (enlarge, complete, reconstruct, restore):
        add = parser.add_argument
        views = "+" if parser in (enlarge, reconstruct) else 1
        kinds = "a photo, a folder of photos" + ", or a video clip" * (views == "+")
        add("images", metavar="IMAGE", nargs=views, help=kinds)
        add("-o", "--output", required=True, help="an image, .glb, .obj, .ply, .fit or a folder")
        add("--format", metavar="SUFFIX", help="the kind of file to write into a folder")
        add("--database", help="london (the default), studio or a path")
        add("--exclude", metavar="SUBJECT", action="append", help="leave out; may be repeated")
        add("--face", metavar="N|all", type=_face, help="which face, from 1 for the largest")
        where = parser.add_mutually_exclusive_group().add_argument
        where("--landmarks", metavar="FILE", action="append", help="points; once per image")
        where("--box", metavar="X,Y,W,H", action="append", help="the face; once per image")
        where("--fit", metavar="FILE", help="the fits that -o FILE.fit wrote for these images")
        if parser is restore:
            add("--method", choices=["default", "paper"], help="paper is the method as published")
        else:
            others = "paper or paper-basic as published, or your estimator as FILE.py:FUNCTION"
            add("--method", type=_method, help="network, " * (parser is enlarge) + others)
        add("--network", metavar="FILE", help="other weights, from facetex train")
        if parser is not restore:
            add("--detail", type=_fraction, help="fine detail of the default method, 0 to 1")
            add("--alpha", type=_weight, help="weight of agreement between patches")
            add("--iterations", type=_whole, help="rounds of belief propagation")
            add("--symmetry", type=_weight, help="weight of left-right symmetry")
        seeds = "which synthetic faces" if parser is restore else "draw one of the plausible faces"
        add("--seed", type=_whole, help=seeds)


def _add_data_commands(command: Callable[[str, str], argparse.ArgumentParser]) -> None:
    command("fetch", "Download and check the head model, the London Set and the networks.")

    add = command("build", "Build a database from your own photos.").add_argument
    add("folder", metavar="FOLDER", help="a sub-folder per subject, or one photo per subject")
    add("-o", "--output", metavar="DATABASE", required=True, help="the file to write")
    add("--add", action="store_true", help="add the subjects to an existing database")
    add("--model", help="the head model: ict, studio or a path")

    add = command("train", "Train the network on sharp photos of faces.").add_argument
    add("folders", metavar="FOLDER", nargs="+", help="photos at any depth, one face in each")
    add("-o", "--output", metavar="NETWORK.onnx", required=True, help="the file to write")
    add("--task", choices=["restorer", "segmenter"], help="which network (default: restorer)")
    add("--steps", metavar="N", type=_count, help="default: as for the shipped weights")
    add("--batch", metavar="N", type=_count, help="samples a step (default: 24)")
    add("--start", metavar="shipped|FILE", help="adapt these weights (default: from scratch)")
    add("--tags", metavar="FILE", help="a CSV file of which faces wear glasses, beards or covers")
    add("--hands", metavar="FILE", help="a JSON file of the outlines of hands in the photos")
    add("--studio", metavar="N", type=_whole, help="generated people to add (default: 60)")
    add("--work", metavar="DIR", help="for checkpoints (default: NETWORK.work)")
    add("--seed", type=_whole, help="default: 0")

    add = command("evaluate", "Measure the methods against ground truth.").add_argument
    add("experiments", metavar="EXPERIMENT", nargs="*", default=[], help="default: all")
    add("--database", help="london (the default), studio or a path")
    add("-o", "--output", metavar="DIR", help="default: evaluation")
    add("--photos", metavar="FOLDER", help="score the methods on these sharp photos")
    add("--quick", action="store_true", help="two subjects at two sizes")
    add("--subjects", metavar="N", type=_count, help="test subjects in every experiment")
    add("--export", action="store_true", help="only write the degraded inputs, into DIR/inputs")
    own = "score a folder of your outputs on those inputs, or an estimator as FILE.py:FUNCTION"
    add("--method", type=_scored, action="append", help=own)
    add("--alpha", type=_positive, help="the paper method's tuned alpha")
    add("--jobs", metavar="N", type=_count, help="processes (default: one a core, up to 8)")


def _add_notebook_commands(command: Callable[[str, str], argparse.ArgumentParser]) -> None:
    add = command("demo", "Rebuild two tiny portraits, with no download.").add_argument
    add("-o", "--output", metavar="DIR", help="default: facetex-demo")

    add = command("lab", "Open the notebooks in JupyterLab.").add_argument
    add("folder", metavar="DIR", nargs="?", default=None, help="copy missing notebooks here")
    add("--port", type=_port, help="default: the first free one from 8888")
    add("--no-browser", dest="browser", action="store_false", help="only print the address")

    run = command("run", "Execute notebooks, each run into a folder of its own.")
    add = run.add_argument
    add("notebooks", metavar="NOTEBOOK", nargs="+", help="a path, a name or a number")
    pair = ("NAME", "VALUE")
    add("-p", dest="parameters", metavar=pair, nargs=2, action="append", help="set a parameter")
    add("--grid", metavar="FILE", help="YAML or JSON: run every combination of the values")
    add("-o", "--output", metavar="DIR", help="default: runs")
    where = run.add_mutually_exclusive_group().add_argument
    where("--jobs", metavar="N", type=_count, help="runs at once (default: one a core, up to 4)")
    where("--scheduler", metavar="ADDRESS", help="send the runs to this Dask scheduler")
