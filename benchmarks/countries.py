"""Scores the country matcher on labelled spellings, and on seeded typos of names."""

import csv
import random
import string
import time
from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path

from babel import Locale
from harness import ROOT, markdown_table, positive, progress

from dq_monitor.cleaning.matching.countries import country_matcher
from dq_monitor.cleaning.matching.matcher import Matcher

# A value and its country, or None if it is not one.
Labelled = tuple[str, str | None]


def read_spellings(path: Path) -> list[Labelled]:
    with path.open(encoding="utf-8", newline="") as file:
        return [(row["value"], row["iso2"] or None) for row in csv.DictReader(file)]


def mistype(name: str, chance: random.Random) -> str:
    """Adds, drops, replaces or swaps one character, anywhere in the name."""
    while True:
        at, letter = chance.randrange(len(name)), chance.choice(string.ascii_lowercase)
        before, here, after = name[:at], name[at], name[at + 1 :]
        endings = [letter + here + after, after, letter + after, after[:1] + here + after[1:]]
        typo = before + chance.choice(endings)
        if typo.lower() != name.lower():
            return typo


def score(title: str, matcher: Matcher, rows: Sequence[Labelled]) -> list[str]:
    keys = [(matcher.match(value).key, label) for value, label in rows]
    left = sum(key is None for key, _ in keys)
    right = sum(key is not None and key == label for key, label in keys)
    counts = (right, len(rows) - right - left, left)
    return [title, f"{len(rows):,}", *(f"{count:,} ({count / max(len(rows), 1):.2%})" for count in counts)]


def time_long_list(chance: random.Random) -> str:
    """Times 100,000 distinct values against 10,000 made-up vendors. Half are typos and half are unknown."""

    def vendor() -> str:
        syllables = [chance.choice("bdfgklmnprstv") + chance.choice("aeiou") for _ in range(4)]
        return f"{''.join(syllables).title()} {chance.choice(['Trading', 'Holdings', 'Logistics'])} Limited"

    names = [vendor() for _ in range(10_000)]
    values: set[str] = set()
    while len(values) < 100_000:
        values.add(mistype(chance.choice(names), chance) if len(values) % 2 else vendor())
    started = time.perf_counter()
    matcher = Matcher({f"V{number}": [name] for number, name in enumerate(names)})
    for value in values:
        matcher.match(value)
    return (
        f"Matched {len(values):,} values to {len(names):,} entries in {time.perf_counter() - started:.0f} s"
    )


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    default = ROOT.parent / "shared" / "countries" / "spellings.csv"
    parser.add_argument("spellings", nargs="?", type=Path, default=default, help="columns value and iso2")
    parser.add_argument("--typos", type=positive, default=40, help="for each name")
    parser.add_argument("--misses", action="store_true", help="list the spellings that were missed")
    parser.add_argument("--long-list", action="store_true", help="also time a list of 10,000 entries")
    options = parser.parse_args()
    if not options.spellings.is_file():
        parser.error(f"{options.spellings} is not a file")

    started = time.perf_counter()
    matcher = country_matcher()
    progress(f"Built the matcher in {time.perf_counter() - started:.2f} s")

    spellings = read_spellings(options.spellings)
    chance, names = random.Random(0), Locale("en").territories
    typos = [(mistype(names[key], chance), key) for key in sorted(matcher.keys) for _ in range(options.typos)]
    countries = [(value, key) for value, key in spellings if key]
    mistyped = [(mistype(value, chance), key) for value, key in countries for _ in range(options.typos)]
    scores = [
        score("Countries", matcher, countries),
        score("Non-countries", matcher, [(value, key) for value, key in spellings if not key]),
        score("Typos of English names", matcher, typos),
        score("Typos of the file's countries", matcher, mistyped),
    ]
    print(markdown_table(["Values", "Count", "Accepted rightly", "Accepted wrongly", "Left"], scores))
    if options.misses:
        for value, key in spellings:
            if (match := matcher.match(value)).key != key:
                print(f"{value!r} is {key}: {match}")
    if options.long_list:
        print(time_long_list(chance))


if __name__ == "__main__":
    main()
