"""Works out a text file's encoding. The older ones look much alike, so the user is shown the letters."""

import re
from pathlib import Path

import chardet

# What SAP GUI and Excel write. Among all that chardet knows, a short file fits too many.
_ENCODINGS = [
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp932", "gb18030"),
]
# chardet expects one language, and so underrates the mix of Western names that master data is.
_WEIGHTS = {"cp1252": 1.8}
_BLOCK = 200_000


def find_encoding(path: Path) -> tuple[str, str | None]:
    """The likeliest one, and a notice if another is nearly as likely."""
    sample = _telling_bytes(path)
    found = chardet.detect_all(
        sample, ignore_threshold=True, include_encodings=_ENCODINGS, compat_names=False
    )
    scores = {(one["encoding"] or "utf-8"): one["confidence"] for one in found}
    best, *others = sorted(scores, key=lambda name: -scores[name] * _WEIGHTS.get(name, 1))
    if best.startswith(("ascii", "utf")):
        return "utf-8" if best in ("ascii", "utf-8-sig") else best, None
    rivals = [
        e for e in others if scores[e] * 2 > scores[best] and _letters(sample, e) != _letters(sample, best)
    ]
    choices = "".join(f" In {rival} they would be {_letters(sample, rival)}." for rival in rivals[:2])
    return best, (
        f"Read as {best}, it has the letters {_letters(sample, best)}.{choices} "
        "If that is wrong, run this again with --replace and --encoding."
    )


def _telling_bytes(path: Path) -> bytes:
    """The words with a letter outside ASCII, the first of which may come after a million lines."""
    words: dict[bytes, None] = {}
    with path.open("rb") as file:
        if (start := file.read(1000)).count(0) * 8 > len(start) or start.startswith(
            (b"\xff\xfe", b"\xfe\xff")
        ):
            return start
        file.seek(0)
        while block := file.read(_BLOCK) + file.readline(_BLOCK):
            if not block.isascii():
                found = re.findall(rb"[A-Za-z \x80-\xff][@-~ \x80-\xff]*", block)
                words |= dict.fromkeys(word for word in found if not word.isascii())
            if words and (len(words) > 1000 or file.tell() > 50 * _BLOCK):
                break
    return b" ".join(list(words)[:1000]) or b"ascii"


def _letters(sample: bytes, encoding: str) -> str:
    """In no order that spells a value."""
    letters = {
        letter
        for letter in sample.decode(encoding, "ignore")
        if letter.isprintable() and not letter.isascii()
    }
    return " ".join(sorted(letters)[:15])
