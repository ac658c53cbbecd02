"""Guesses the encoding of a text file that nobody has declared."""

from pathlib import Path

# Among all that chardet knows, a table fits too many: with cp1250, cp1254 or cp932 it misreads common files.
_LEGACY = ("cp1252", "cp1251", "cp1253", "gb18030")
_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")


def find_encoding(path: Path) -> tuple[str, str | None]:
    """Returns a file's likeliest encoding and, if that is a guess, a notice with the letters it gives."""
    # It takes a while to import, and most commands never need it.
    from chardet import detect

    data = path.read_bytes()
    found = detect(data, max_bytes=len(data) + 1, include_encodings=_UNICODE + _LEGACY, compat_names=False)
    encoding = found["encoding"]
    if encoding is None or encoding in ("ascii", "utf-8", "utf-8-sig"):
        return "utf-8", None
    # The letters are sorted, so that they spell no value.
    letters = sorted(c for c in set(data.decode(encoding, "ignore")) if c.isprintable() and not c.isascii())
    notice = (
        f"Read as {encoding}, it has the letters {' '.join(letters[:30])}. "
        "If that is wrong, run this again with --replace and --encoding. "
        "A file from Central Europe needs `--encoding cp1250`, from Turkey cp1254, and from Japan cp932."
    )
    # A byte order mark leaves no doubt.
    return encoding, notice if letters and encoding not in ("utf-16", "utf-32") else None
