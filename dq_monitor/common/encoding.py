"""Guesses the encoding of a text file that nobody has declared."""

from pathlib import Path

# Among all that chardet knows, a table of names fits too many. It takes Western ones for cp1250 or cp932.
_LEGACY = ("cp1252", "cp1251", "cp1253", "gb18030")
_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")


def detect_encoding(data: bytes) -> str | None:
    """Returns chardet's verdict on all the bytes, which is None if they do not look like text."""
    # It takes a while to import, and most loads never need it.
    from chardet import detect

    found = detect(data, max_bytes=len(data) + 1, include_encodings=_UNICODE + _LEGACY, compat_names=False)
    return found["encoding"]


def find_encoding(path: Path) -> tuple[str, str | None]:
    """Returns a file's likeliest encoding and, if that is a guess, a notice with the letters it gives."""
    data = path.read_bytes()
    encoding = detect_encoding(data)
    if encoding is None or encoding in ("ascii", "utf-8", "utf-8-sig"):
        return "utf-8", None
    # They are sorted, so that they spell no value.
    letters = sorted(c for c in set(data.decode(encoding, "ignore")) if c.isprintable() and not c.isascii())
    notice = (
        f"Read as {encoding}, it has the letters {' '.join(letters[:30])}. "
        "If that is wrong, run this again with --replace and --encoding, such as cp1252 or cp1250."
    )
    # A byte order mark leaves no doubt.
    return encoding, notice if letters and encoding not in ("utf-16", "utf-32") else None
