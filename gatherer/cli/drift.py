"""`gatherer drift`, which needs no database."""

import json
import shlex
import sys
from dataclasses import asdict
from functools import partial
from pathlib import Path

import click

from dtd.drift.comparison import find_drift
from dtd.inference.parallel import learn_all
from dtd.inference.structure import StructureTree
from dtd.wording import plural
from gatherer.cli import options
from gatherer.cli.terminal import open_documents, progress_line, warn
from gatherer.errors import GathererError
from mapper.convert.conversion import to_xml
from mapper.convert.feed_files import DATA_FILES

_MAX_PATHS_SHOWN = 3


@click.command()
@options.paths_argument
@click.option(
    "--state", type=options.FILE, required=True, help="The tree that `infer --state` saved."
)
@options.format_option(["text", "json"], "text", "One line for each finding, or one JSON object.")
@click.option(
    "--ignore",
    metavar="FIELD",
    multiple=True,
    help="Leave out a path, such as item/note or /feed/*/@id, and all below it. Can be repeated.",
)
@click.option("--strict", is_flag=True, help="Count rare new names in irregular documents too.")
@options.encoding_option
def drift(
    *,
    paths: tuple[str, ...],
    state: Path,
    output_format: str,
    ignore: tuple[str, ...],
    strict: bool,
    encoding: str | None,
) -> None:
    """Check new documents against those that a saved tree was learned from.

    Prints each difference in structure or values, and exits 1 if there is any. The saved tree is
    left as it is.
    """
    saved, new = _saved_tree(state), _learned_tree(paths, encoding)
    found = find_drift(saved, new, ignore=ignore, strict=True)
    findings = [finding for finding in found if strict or not finding.tolerated]
    if output_format == "json":
        report = {"drift": bool(findings), "findings": list(map(asdict, findings))}
        click.echo(json.dumps(report, ensure_ascii=False, indent=2))
    else:
        for finding in findings:
            click.echo(finding)
    if rare := len(found) - len(findings):
        names = plural(rare, "rare new name")
        click.echo(f"Passed over {names}, as usual in these documents. See --strict.", err=True)
    if findings:
        click.echo(_advice(len(findings), paths, state), err=True)
        sys.exit(1)


def _saved_tree(state: Path) -> StructureTree:
    if not state.exists():
        command = f"gatherer infer PATH --state {shlex.quote(str(state))}"
        raise GathererError(f"{state}: there is no such file. Save a tree with `{command}`.")
    tree = StructureTree.load(state)
    if not tree.originals:
        raise GathererError(f"{state}: the tree is empty, so there is nothing to compare with.")
    return tree


def _learned_tree(paths: tuple[str, ...], encoding: str | None) -> StructureTree:
    with (
        open_documents(paths, encoding) as documents,
        progress_line("Reading", sum(document.size for document in documents)) as progress,
    ):
        convert = partial(to_xml, wanted=DATA_FILES)
        learned = learn_all(documents, profile=True, progress=progress, to_xml=convert)
    for repair in learned.repairs:
        warn(repair)
    if not learned.tree.originals:
        raise GathererError("no document could be read, so there is nothing to compare.")
    return learned.tree


def _advice(count: int, paths: tuple[str, ...], state: Path) -> str:
    given = paths if len(paths) <= _MAX_PATHS_SHOWN else ("PATH...",)
    command = shlex.join(["gatherer", "infer", *given, "--state", str(state)])
    return (
        f"{plural(count, 'difference')} from {state}. To allow the new form beside the old, run "
        f"`{command}`. To allow it alone, delete {state} first."
    )
