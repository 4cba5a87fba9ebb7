"""Where the demo's files are."""

from pathlib import Path


def samples_folder() -> Path:
    """`samples/`, which a wheel has inside `gatherer` and a checkout has beside it."""
    package = Path(__file__).parents[1]
    return package / "samples" if (package / "samples").is_dir() else package.parent / "samples"
