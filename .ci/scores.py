"""Runs the quick scorers in a folder of outside data, and fails if a figure has dropped."""

import json
import subprocess
import sys
from pathlib import Path

CASES = ["cases/cases.json", "cases/prices.json", "cases/rows.json"]
# That page shows "Šifra: M1", Slovene for "code", and its label gives it no id.
MISLABELLED = "FAIL price-without-tax-shown: ids are ['M1'], wanted [None]"
MAP = "gatherer map {file} --format jsonl"

# Each scorer's arguments, the figures that may not fall, and those that may not rise.
SCORERS = [
    (
        [
            "inference/score.py",
            "--targets",
            "inference/targets.tsv",
            "--command",
            "gatherer infer {files} > {out}",
        ],
        {
            "sound_30": 1,
            "sound_300": 1,
            "exact_30": 34,
            "exact_300": 54,
            "accept_30": 0.98,
            "reject_300": 0.98,
        },
        {"failures": 0},
    ),
    (
        ["feeds/score.py", "--command", MAP],
        # Of 26 files, one is labelled with a price whose last day was in 2001.
        {"f1": 0.99, "id_title_price_right": 25},
        {"wrong_prices": 0, "false_products": 0},
    ),
    (
        ["flat-feeds/score.py", "--command", MAP],
        {"f1": 0.99},
        {"wrong_prices": 0, "false_products": 0},
    ),
    (
        ["comparison/score.py"],
        {"search": 0.87, "group_f1": 0.81, "group_precision": 0.9, "stored": 1},
        {},
    ),
    (["matching/score.py", "matching/abt-buy"], {"f1": 0.915, "precision": 0.99}, {}),
    (
        ["pages/score.py", "tables", "--command", "gatherer tables {file} --format json"],
        {"score": 0.995},
        {"errors": 0},
    ),
    (
        ["pages/score.py", "products", "--command", MAP],
        {"score": 0.995},
        {"errors": 0},
    ),
    (
        ["pages/score.py", "products", "--cases", "pages/shops.json", "--command", MAP],
        {"score": 0.99},
        {"errors": 0},
    ),
    (
        ["pages/score.py", "listings", "--command", MAP],
        {"score": 0.99},
        {"errors": 0, "wrong_prices": 0, "false_products": 0},
    ),
    (
        [
            "pages/score.py",
            "examples",
            "--learn",
            "gatherer extractor learn {train} --examples {examples} -o {model}",
            "--run",
            "gatherer extractor run {model} {file} --format jsonl",
        ],
        {"score": 0.99},
        {"errors": 0},
    ),
]


def main(folder: Path) -> int:
    python = [sys.executable, "-B"]
    drops = []
    for manifest in CASES:
        command = [*python, "cases/check.py", "--cases", manifest]
        done = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, text=True)
        print(done.stdout, end="", flush=True)
        if done.returncode and done.stdout.splitlines()[:-1] != [MISLABELLED]:
            drops.append(manifest)
    for words, floors, ceilings in SCORERS:
        last = subprocess.check_output([*python, *words], cwd=folder, text=True).splitlines()[-1]
        print(words[0], last, flush=True)
        figures = json.loads(last)
        drops += [f"{name} is below {low}" for name, low in floors.items() if figures[name] < low]
        drops += [f"{name} is above {top}" for name, top in ceilings.items() if figures[name] > top]
    for drop in drops:
        print(f"Dropped: {drop}")
    return bool(drops)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
