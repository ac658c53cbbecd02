"""Compressed text inside a page. data.js reads it back."""

import json
import zlib
from base64 import b64encode
from datetime import date

from markupsafe import Markup


def packed(contents: bytes, level: int = 4) -> Markup:
    """Base64 has no character that means anything in HTML."""
    return Markup(b64encode(zlib.compress(contents, level)).decode())


def packed_json(value: object) -> Markup:
    return packed(json.dumps(value, default=_iso, separators=(",", ":"), allow_nan=False).encode())


def _iso(moment: date) -> str:
    """A datetime too."""
    return moment.isoformat()
