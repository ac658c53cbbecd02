"""Guesses the encoding of a text file that nobody has declared."""

import re
from itertools import islice
from pathlib import Path

# Among all that chardet knows, a table of names fits too many. With cp1250, it misreads many Western files.
_LEGACY = ("cp1252", "cp1251", "cp1253", "cp1254", "gb18030")
_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")


def find_encoding(path: Path) -> tuple[str, str | None]:
    """Returns a file's likeliest encoding and, if that is a guess, a notice with the letters it gives."""
    # It takes a while to import, and most commands never need it.
    from chardet import detect

    data = path.read_bytes()
    sample = _non_latin_words(data) or data
    # In a short Western file, an umlaut and the letter after it pass for one Japanese character.
    candidates = _UNICODE + _LEGACY + (() if sample is data else ("cp932",))
    found = detect(sample, max_bytes=len(sample) + 1, include_encodings=candidates, compat_names=False)
    encoding = found["encoding"]
    if encoding is None or encoding in ("ascii", "utf-8", "utf-8-sig"):
        return "utf-8", None
    # The letters are sorted, so that they spell no value.
    letters = sorted(c for c in set(data.decode(encoding, "ignore")) if c.isprintable() and not c.isascii())
    notice = (
        f"Read as {encoding}, it has the letters {' '.join(letters[:30])}. "
        "If that is wrong, run this again with --replace and --encoding. "
        "A file from Central Europe needs `--encoding cp1250`."
    )
    # A byte order mark leaves no doubt.
    return encoding, notice if letters and encoding not in ("utf-16", "utf-32") else None


def _non_latin_words(data: bytes) -> bytes | None:
    """Returns the first non-ASCII words if most are not Latin, as a table's ASCII would drown them out."""
    words = [found[0] for found in islice(re.finditer(rb"[\x80-\xff][@-~\x80-\xff]*", data), 1000)]
    # In Japanese and Chinese, a character's second byte may look like a Latin letter.
    not_latin = sum(bool(re.fullmatch(rb"([\x80-\xff][@-~]?){3,}", word)) for word in words)
    # UTF-16 has NULs, and cannot be cut into words like this.
    return b" ".join(words) if not_latin * 2 > len(words) and b"\0" not in data else None
