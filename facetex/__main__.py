"""``python -m facetex`` is the ``facetex`` command."""

import sys

from facetex.cli import start

if __name__ == "__main__":
    sys.exit(start())
