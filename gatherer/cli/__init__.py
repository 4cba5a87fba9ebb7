"""The command line. A command's module is imported only when it runs, so `infer` starts fast."""

import atexit
import gc
import io
import os
import re
import sys
from importlib import import_module
from types import ModuleType
from typing import Any

import click

from gatherer.errors import GathererError

_ADDRESS = re.compile(r"(?i)https?:|[\w-]+(?:\.[\w-]+)+(?::\d+)?/|.*\?.*=")
_COMMANDS = {
    "infer": "infer:infer",
    "validate": "infer:validate",
    "drift": "drift:drift",
    "map": "map:map_documents",
    "tables": "tables.command:tables",
    "extractor": "extractors:extractor",
    "diff": "diff:diff",
    "table": "site_tables:table",
    "view": "views:view",
    "agent": "agents:agent",
    "geo": "geo:geo",
    "site": "sites:site",
    "preview": "sites:preview",
    "inbox": "inbox:inbox",
    "bulk": "inbox:bulk",
    "gather": "runs:gather",
    "runs": "runs:runs",
    "changes": "changes:changes",
    "schema": "site_mappings:schema",
    "mapping": "site_mappings:mapping",
    "export": "catalog:export",
    "group": "catalog:group",
    "rates": "rates:rates",
    "synonym": "synonyms:synonym",
    "alias": "names:alias",
    "token": "accounts:token",
    "user": "accounts:user",
    "password": "accounts:password",
    "access": "accounts:access",
    "worker": "worker:worker",
    "budget": "worker:budget",
    "alert": "alerts:alert",
    "watch": "watches:watch",
    "retention": "storage:retention",
    "storage": "storage:storage",
    "prune": "storage:prune",
    "backup": "storage:backup",
    "restore": "storage:restore",
}


def tune_garbage_collector() -> None:
    """Loading makes millions of short-lived tuples and hardly a cycle among them."""
    gc.set_threshold(100_000, 10, 10)
    atexit.register(gc.freeze)  # Searching full caches for cycles would only delay the exit.


def _import_for_good(name: str) -> ModuleType:
    """Import a command. What that makes lasts, so the garbage collector need never search it."""
    if name in sys.modules:
        return sys.modules[name]
    gc.disable()
    try:
        return import_module(name)
    finally:
        gc.freeze()
        gc.enable()


class LazyGroup(click.Group):
    """A group that imports a command, `module:function` in this package, only when it is used."""

    def __init__(self, *, targets: dict[str, str], **details: Any) -> None:
        super().__init__(**details)
        self._targets = {name: f"{__name__}.{target}" for name, target in targets.items()}

    def plugins(self) -> dict[str, str]:
        """Further commands, which are looked for only if no built-in one has the name."""
        return {}

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*self._targets, *self.plugins()]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        target = self._targets.get(cmd_name) or self.plugins().get(cmd_name, "")
        module, _, attribute = target.partition(":")
        return getattr(_import_for_good(module), attribute) if module else None


class _MainGroup(LazyGroup):
    """Adds the commands of other packages, and turns errors into one-line messages."""

    def plugins(self) -> dict[str, str]:
        from importlib.metadata import entry_points

        return {entry.name: entry.value for entry in entry_points(group="gatherer.commands")}

    def invoke(self, ctx: click.Context) -> Any:
        tune_garbage_collector()
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(encoding="utf-8", errors="backslashreplace")
        arguments = list(ctx.args)
        try:
            result = super().invoke(ctx)
            sys.stdout.flush()
        except GathererError as error:
            raise click.ClickException(_without_keys(str(error), arguments)) from error
        except UnicodeEncodeError as error:
            raise click.ClickException("An argument holds bytes that are not text.") from error
        except BrokenPipeError:  # The reader, such as `head`, has all it wants.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return None
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(f"{place}{error.strerror or error}.") from error
        return result


def _without_keys(message: str, arguments: list[str]) -> str:
    """Mask keys in an error: a mistyped address is taken for a file's name, and repeated."""
    from gatherer.config.keys.masking import keys_of

    for argument in filter(_ADDRESS.match, arguments):
        message = keys_of(argument).mask(message)
    return message


@click.group(
    cls=_MainGroup, targets=_COMMANDS, context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(package_name="xml-gatherer", prog_name="gatherer")
def main() -> None:
    """Turn XML and HTML that nobody described into schemas, products and tables."""
