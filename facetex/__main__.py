"""``python -m facetex`` is the ``facetex`` command."""

import sys

from facetex.cli import main

if __name__ == "__main__":
    sys.exit(main())
