"""The Go front end.

Each top-level declaration is lowered by itself, to a class that is found by name, so a walk parses
only the files that it needs. `names` explains how code refers to them.
"""

from mcplint.languages.go.frontend import FrontEnd

__all__ = ["FrontEnd"]
