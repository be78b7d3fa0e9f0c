"""Where templates/, static/ and tokenizers/ are: inside the package when installed, else in the checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
ASSETS = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parents[1]
