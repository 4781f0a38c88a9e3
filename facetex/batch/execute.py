"""One run of a notebook through papermill, the same on this machine and on a cluster's worker.

A run works in a temporary folder and returns its files, so a killed one leaves no partial result,
and workers need not share a disk with the machine that collects.
"""

import logging
import os
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import papermill
from ipykernel.kernelspec import get_kernel_dict
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import AsyncKernelManager

from facetex.batch.notebooks import Notebook
from facetex.threads import THREAD_VARIABLES

logging.getLogger("papermill").addHandler(logging.NullHandler())  # failures are returned instead


@dataclass(frozen=True)
class Product:
    """The files of a run by relative path, how long it took, and why it failed if it did."""

    files: dict[str, bytes] = field(default_factory=dict)
    seconds: float = 0.0
    error: str | None = None


def execute(
    notebook: Notebook,
    parameters: dict[str, Any],
    *,
    folder: str,
    threads: int | None = None,
    echo: bool = False,
    kernels: list[AsyncKernelManager] | None = None,
) -> Product:
    """Run in this Python with at most `threads` threads, in `folder` if this machine has it.

    `echo` passes on what the notebook prints. The kernel is added to `kernels` for `kill`.
    """
    start = time.perf_counter()
    with tempfile.TemporaryDirectory(prefix="facetex-") as name:
        scratch, error = Path(name), None
        source, output = scratch / "source.ipynb", scratch / "output"
        source.write_text(notebook.text, encoding="utf-8")
        output.mkdir()
        if "output" in notebook.kinds:
            parameters = {**parameters, "output": str(output)}
        try:
            papermill.execute_notebook(
                source,
                output / f"{notebook.name}.ipynb".replace("{", "{{").replace("}", "}}"),
                parameters,
                kernel_name="python3",
                language="python",
                progress_bar=False,
                log_output=echo,
                stdout_file=sys.stderr if echo else None,
                stderr_file=sys.stderr if echo else None,
                store_widget_state=False,
                resources={"metadata": {"path": folder if Path(folder).is_dir() else name}},
                kernel_manager_class=_own_kernel(scratch, threads, kernels),
            )
        except papermill.PapermillExecutionError as failure:
            error = f"{failure.ename}: {failure.evalue}"
        except RuntimeError as failure:  # the kernel died, or never started
            error = f"{type(failure).__name__}: {failure}"
        paths = (path for path in sorted(output.rglob("*")) if path.is_file())
        files = {path.relative_to(output).as_posix(): path.read_bytes() for path in paths}
    return Product(files, time.perf_counter() - start, error and " ".join(error.split()))


def kill(kernels: list[AsyncKernelManager]) -> None:
    """End the kernels that still run, from any thread."""
    for kernel in kernels:
        if process := getattr(kernel.provisioner, "process", None):
            process.kill()


def _own_kernel(
    scratch: Path, threads: int | None, kernels: list[AsyncKernelManager] | None
) -> type[AsyncKernelManager]:
    """A manager that starts this interpreter, whatever kernels are registered."""
    limits = {name: _at_most(threads, name) for name in THREAD_VARIABLES} if threads else {}

    class OwnKernel(AsyncKernelManager):
        kernel_spec = KernelSpec(**get_kernel_dict(), env=limits)

        def __init__(self, **options: Any) -> None:
            if os.name == "posix":  # private sockets, and no race for ports between runs
                options |= {"transport": "ipc", "ip": str(scratch / "k")}
            super().__init__(connection_file=str(scratch / "kernel.json"), **options)
            if kernels is not None:
                kernels.append(self)

    return OwnKernel


def _at_most(threads: int, variable: str) -> str:
    given = os.environ.get(variable, "")
    return str(min(threads, int(given)) if given.isdigit() and int(given) else threads)
