"""A made-up table of orders, in which each kind of defect can be planted."""

import csv
from datetime import date, timedelta
from random import Random

TOWNS = ["Hamburg", "Stuttgart", "Leipzig", "Dresden", "Hannover", "Bremen", "Potsdam", "Augsburg", "Lübeck"]
TOWNS += ["Rostock", "Freiburg", "Mannheim", "Erfurt", "Kassel"]
GOODS = ["Copper", "Rubber", "Timber", "Plastic", "Ceramic"], ["washer", "bracket", "flange", "gasket"]


def swapped(text):
    return text[0] + text[2] + text[1] + text[3:]


# By column, what a defect makes of the right value.
DEFECTS = {
    "status": swapped,
    "town": swapped,
    "item": swapped,
    "reference": lambda text: text.replace("-", "-x"),
    "buyer_group": lambda text: "unknown",
    "price": lambda text: f"{float(text) * 100:.2f}",
    "weight": lambda text: f"{float(text) * 1000:.1f}",
    "gross": lambda text: f"{float(text) + 7:.2f}",
    "shipped_on": lambda text: str(date.fromisoformat(text) - timedelta(60)),
    "checked_on": lambda text: "2999-12-31",
}


def clean_orders(count, seed):
    chance = Random(seed)
    towns = {f"{20000 + 731 * n}": TOWNS[n % len(TOWNS)] for n in range(20)}
    prices = {f"M-{n:03}": chance.lognormvariate(3, 1.5) for n in range(25)}
    for number in range(count):
        postcode, material = chance.choice(list(towns)), chance.choice(list(prices))
        ordered, net = (
            date(2026, 1, 1) + timedelta(chance.randrange(300)),
            round(chance.lognormvariate(5, 1), 2),
        )
        tax = round(net * chance.choice([0.07, 0.19]), 2)
        yield {
            "order_id": f"{100000 + number}",
            "status": chance.choices(["shipped", "ordered", "cancelled"], [6, 3, 1])[0],
            "postcode": postcode,
            "town": towns[postcode],
            "material": material,
            "item": f"{chance.choice(GOODS[0])} {chance.choice(GOODS[1])} {chance.randrange(900)}{chance.choice(['', ' mm', ' x 2', ' (set)'])}",
            "reference": f"PO-{chance.randrange(10**6):06}",
            "buyer_group": chance.choice(TOWNS) + chance.choice([" North", " South"]),
            "price": f"{prices[material] * chance.uniform(0.9, 1.1) + 0.01:.2f}",
            "weight": f"{chance.gauss(20, 2):.1f}",
            "net": f"{net:.2f}",
            "tax": f"{tax:.2f}",
            "gross": f"{net + tax:.2f}",
            "ordered_on": str(ordered),
            "shipped_on": str(ordered + timedelta(chance.randrange(20))),
            "checked_on": str(date(2026, 1, 1) + timedelta(chance.randrange(300))),
        }


def dirty_orders(count, seed, defects=12):
    """Returns the rows, and the right value of each bad cell by its order_id and column."""
    rows, truth = list(clean_orders(count, seed)), {}
    spoilt = iter(Random(seed).sample(rows, defects * len(DEFECTS)))
    for column, spoil in DEFECTS.items():
        for _, row in zip(range(defects), spoilt, strict=False):
            truth[row["order_id"], column], row[column] = row[column], spoil(row[column])
    return rows, truth


def write_csv(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path
