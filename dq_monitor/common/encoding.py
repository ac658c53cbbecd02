"""Guesses the encoding of a text file that nobody has declared."""

import re
from pathlib import Path

# Among all that chardet knows, a table fits too many. With cp1250 or cp1254, it misreads many Western files.
_WESTERN, _NON_LATIN = ("cp1252",), ("cp1251", "cp1253", "cp932", "gb18030")
_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")


def find_encoding(path: Path) -> tuple[str, str | None]:
    """Returns a file's likeliest encoding and, if that is a guess, a notice with the letters it gives."""
    # It takes a while to import, and most commands never need it.
    from chardet import detect

    data = path.read_bytes()
    # Only other alphabets have whole words outside ASCII. Without this, Société passes for Cyrillic.
    has_foreign_word = not data.isascii() and re.search(rb"([^\0-\x7f\xa0])(?!\1)[^\0-\x7f\xa0]{3}", data)
    candidates = _UNICODE + _WESTERN + (_NON_LATIN if has_foreign_word else ())
    found = detect(data, max_bytes=len(data) + 1, include_encodings=candidates, compat_names=False)
    encoding = found["encoding"]
    if encoding is None or encoding in ("ascii", "utf-8", "utf-8-sig"):
        return "utf-8", None
    # The letters are sorted, so that they spell no value.
    letters = sorted(c for c in set(data.decode(encoding, "ignore")) if c.isprintable() and not c.isascii())
    notice = (
        f"Read as {encoding}, it has the letters {' '.join(letters[:30])}. "
        "If that is wrong, run this again with --replace and --encoding, such as cp1252 for Western Europe, "
        "cp1250 for Central Europe or cp1254 for Turkey."
    )
    # A byte order mark leaves no doubt.
    return encoding, notice if letters and encoding not in ("utf-16", "utf-32") else None
