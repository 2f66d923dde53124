"""A worked example: fit a table of houses as it is, and ask the model what it knows."""

import tempfile
from pathlib import Path

import numpy as np

import slabnet

# Prices depend on the area, the district and the year, and not on the door's colour or the house number.
random = np.random.default_rng(0)
rows = 600
area = random.uniform(40, 200, rows)
district = random.choice(["harbour", "hills", "old town"], rows)
days = random.integers(0, 3650, rows)
per_metre = np.select([district == "harbour", district == "hills"], [5.0, 3.0], 4.0)
price = area * per_metre + days / 20 + random.normal(0, area / 5)

# A dict of columns will do. So will a pandas or Polars data frame, or a NumPy array.
houses = {
    "area": np.where(random.random(rows) < 0.02, np.nan, area),
    "district": district,
    "sold": np.datetime64("2010-01-01") + days,
    "door": random.choice(["red", "green", "blue"], rows),
    "house number": random.integers(1, 80, rows),
}
known = {name: column[:450] for name, column in houses.items()}
new = {name: column[450:] for name, column in houses.items()}

model = slabnet.SlabRegressor(effort="quick").fit(known, price[:450])

for name, probability in zip(model.feature_names_in_, model.inclusion_probabilities_, strict=True):
    print(f"{name:12} matters with probability {probability:.2f}")

lower, upper = model.predict_interval(new, level=0.9).T
inside = (lower <= price[450:]) & (price[450:] <= upper)
print(f"R2 on new houses: {model.score(new, price[450:]):.3f}")
print(f"Inside their 90% intervals: {inside.mean():.0%}")

# The command reads the same file: slabnet predict houses.slab new.csv
with tempfile.TemporaryDirectory() as folder:
    model.save(Path(folder) / "houses.slab")
    loaded = slabnet.load(Path(folder) / "houses.slab")
print(f"The first new house: {loaded.predict(new)[0]:.0f} ({lower[0]:.0f} to {upper[0]:.0f})")
