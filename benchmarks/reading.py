"""How fast files are read, and in how much memory: `python benchmarks/reading.py`.

It imports no large library, because a child's peak memory starts from its parent's.
"""

import argparse
import gzip
import os
import random
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BLOCK_CELLS = 400_000
WORDS = [
    "Private",
    "Self-employed",
    "Government",
    "Married",
    "Single",
    "Bachelors",
    "Masters",
]


def short(_column: int) -> str:
    return f"{random.gauss(0, 100):.6g}"


def full(_column: int) -> str:
    return repr(random.gauss(0, 1))


def digit(_column: int) -> str:
    return str(random.randrange(10))


def mixed(column: int) -> str:
    if column == 0:
        return f"{random.randint(2000, 2024)}-{random.randint(1, 12):02}-{random.randint(1, 28):02}"
    return random.choice(WORDS) if column % 3 == 0 else short(column)


def quoted(column: int) -> str:
    return f'"{mixed(column)}"'


def european(column: int) -> str:
    return short(column).replace(".", ",")


@dataclass
class Case:
    name: str
    rows: int
    columns: int
    cell: Callable[[int], str]
    separator: str = ","
    packed: bool = False
    streamed: bool = False

    def write(self, path: Path) -> int:
        """Writes one block of random rows over and over, and gives the unpacked size."""
        block_rows = BLOCK_CELLS // self.columns
        header = (self.separator.join(f"x{column}" for column in range(self.columns)) + "\n").encode()
        with tempfile.TemporaryFile() as block, path.open("wb") as file:
            for _ in range(block_rows):
                block.write((self.separator.join(map(self.cell, range(self.columns))) + "\n").encode())
            size = len(header) + block.tell() * (self.rows // block_rows)
            if self.packed:
                block.seek(0)
                packed = gzip.compress(block.read(), 6)
                block.seek(0)
                block.truncate(block.write(packed))
            file.write(gzip.compress(header) if self.packed else header)
            for _ in range(self.rows // block_rows):
                block.seek(0)
                shutil.copyfileobj(block, file)
        return size


CASES = [
    Case("6 digits", 100_000, 20, short),
    Case("6 digits", 300_000, 20, short),
    Case("6 digits", 1_000_000, 20, short),
    Case("6 digits, streamed", 1_000_000, 20, short, streamed=True),
    Case("17 digits", 1_000_000, 20, full),
    Case("1 digit", 1_000_000, 20, digit),
    Case("6 digits, wide", 2_000, 5_000, short),
    Case("numbers, categories, dates", 500_000, 20, mixed),
    Case("the same, all in quotes", 500_000, 20, quoted),
    Case("decimal commas", 500_000, 20, european, separator=";"),
    Case("6 digits, gzip", 500_000, 20, short, packed=True),
]


def measure(command: list[str]) -> tuple[float, float]:
    """The CPU seconds and the peak MB of a command, on Linux."""
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise RuntimeError(f"{command} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reader", help="a built read_table example; otherwise it is built")
    parser.add_argument("--repeats", type=int, default=3, help="the best of this many runs is shown")
    arguments = parser.parse_args()
    if not arguments.reader:
        subprocess.run(
            ["cargo", "build", "--release", "--example", "read_table"],
            cwd=ROOT,
            check=True,
        )
    reader = arguments.reader or str(ROOT / "target" / "release" / "examples" / "read_table")
    random.seed(0)
    print("| Cells | Rows | Columns | MB | CPU seconds | MB/s | Peak MB |\n|---|--:|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table"
        for case in CASES:
            size = case.write(path) / 1e6
            command = [reader, str(path), *(["--stream"] if case.streamed else [])]
            seconds, peak = min(measure(command) for _ in range(arguments.repeats))
            figures = f"{size:.0f} | {seconds:.2f} | {size / seconds:.0f} | {peak:.0f}"
            print(
                f"| {case.name} | {case.rows:,} | {case.columns:,} | {figures} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
