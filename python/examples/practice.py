"""Writes the simulated tables of docs/recipes.md into the current folder. Each function says what is true."""

import numpy as np
import pandas as pd
from scipy.special import expit

rng = np.random.default_rng(0)


def customers(rows: int) -> pd.DataFrame:
    """Complaints, a monthly contract and a short tenure make people leave. Age and region do not."""
    months, complaints = rng.integers(1, 73, rows), rng.poisson(0.7, rows)
    contract = rng.choice(["monthly", "yearly"], rows)
    odds = -2.5 + 0.8 * complaints + 1.2 * (contract == "monthly") + 2.5 * np.exp(-months / 12)
    others = {"age": rng.integers(18, 80, rows), "region": rng.choice(["north", "south", "west"], rows)}
    left = np.where(rng.random(rows) < expit(odds), "yes", "no")
    columns = {"months": months, "complaints": complaints, "contract": contract} | others | {"left": left}
    return pd.DataFrame({"id": [f"C{it}" for it in rng.permutation(rows)]} | columns)


def policies(rows: int) -> pd.DataFrame:
    """Claims are twice as frequent in town, and rise with power."""
    years, power = rng.uniform(0.2, 1, rows).round(2), rng.integers(40, 200, rows)
    area = rng.choice(["country", "town"], rows, p=[0.6, 0.4])
    claims = rng.poisson(0.3 * years * (1 + (area == "town")) * np.sqrt(power / 100))
    return pd.DataFrame(
        {"years": years, "power": power, "area": area, "cost": rng.gamma(2 * claims, 400).round(2)}
    )


def trial(rows: int) -> pd.DataFrame:
    """The treatment lowers the pressure by 10 in severe cases, and by 2 in mild ones."""
    treated, age, is_severe = rng.integers(0, 2, rows), rng.integers(30, 80, rows), rng.random(rows) < 0.5
    pressure = 110 + 0.4 * age + 15 * is_severe - treated * (2 + 8 * is_severe) + rng.normal(0, 6, rows)
    stage = np.where(is_severe, "severe", "mild")
    return pd.DataFrame({"treated": treated, "age": age, "stage": stage, "pressure": pressure.round(1)})


def samples(rows: int) -> pd.DataFrame:
    """Of 300 genes, 7, 70 and 170 set the response."""
    genes = pd.DataFrame(rng.normal(size=(rows, 300)).round(3)).add_prefix("gene_")
    response = genes.gene_7 - genes.gene_70 + np.abs(2 * genes.gene_170) + rng.normal(0, 0.5, rows)
    return genes.assign(response=response.round(3))


def sales() -> pd.DataFrame:
    """Three shops share a season, and each grows at its own rate."""
    month, shop = np.tile(np.arange(72), 3), np.repeat(np.arange(3), 72)
    level = 200 * (1 + shop) * np.exp(0.003 * (1 + shop) * month + 0.2 * np.sin(np.pi * month / 6))
    dates = pd.date_range("2020-01-01", periods=72, freq="MS")[month]
    units = (level * rng.lognormal(0, 0.04, len(month))).round()
    return pd.DataFrame({"date": dates, "shop": np.array(["quay", "mall", "station"])[shop], "units": units})


def reviews(rows: int) -> pd.DataFrame:
    """`sturdy` adds a star, and `broken` takes two."""
    words = ["box", "lamp", "came", "was", "very", "blue", "small", "cable", "today", "sturdy", "broken"]
    comments = pd.Series([" ".join(rng.choice(words, 5, replace=False)) for _ in range(rows)])
    stars = 3.5 + comments.str.contains("sturdy") - 2 * comments.str.contains("broken")
    price = rng.integers(5, 90, rows)
    return pd.DataFrame({"comment": comments, "price": price, "stars": rng.normal(stars, 0.3).round(1)})


def runs(rows: int) -> pd.DataFrame:
    """The output peaks at 70 degrees and 40 minutes."""
    degrees, minutes = rng.uniform(30, 100, rows).round(1), rng.uniform(10, 60, rows).round(1)
    output = 90 - ((degrees - 70) / 8) ** 2 - ((minutes - 40) / 6) ** 2
    return pd.DataFrame({"degrees": degrees, "minutes": minutes, "output": output.round(2)})


shops = sales()
tables = {
    "customers": customers(2000),
    "current": customers(200),
    "policies": policies(4000),
    "renewals": policies(4000),
    "trial": trial(600),
    "samples": samples(120),
    "sales": shops[shops.date < "2025"],
    "next_year": shops[shops.date >= "2025"],
    "reviews": reviews(600),
    "runs": runs(20),
}
for name, table in tables.items():
    table.to_csv(f"{name}.csv", index=False)
