"""Where the dbt project lies that comes with the Python package."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent.parent
# A wheel carries a copy. An editable install runs from the repository.
TEMPLATE_DIR = _PACKAGE / "template" if (_PACKAGE / "template").is_dir() else _PACKAGE.parent
