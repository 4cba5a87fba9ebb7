"""The `geo` group. A command's module is imported only when it runs: `scope` needs no database."""

from importlib import import_module

import click

_COMMANDS = {
    "scope": "gatherer.cli.geo_scope:scope",
    "update": "gatherer.cli.geo_sites:update",
    "site": "gatherer.cli.geo_sites:site",
    "page": "gatherer.cli.geo_sites:page",
    "serving": "gatherer.cli.geo_sites:serving",
    "criteria": "gatherer.cli.geo_sites:criteria",
    "host": "gatherer.cli.geo_hosts:host",
    "locate": "gatherer.cli.geo_hosts:locate",
    "stats": "gatherer.cli.geo_hosts:stats",
    "import": "gatherer.cli.geo_hosts:import_file",
    "clear": "gatherer.cli.geo_hosts:clear",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        module, _, attribute = _COMMANDS.get(cmd_name, "").partition(":")
        return getattr(import_module(module), attribute) if module else None


@click.group(cls=_Commands)
def geo() -> None:
    """Where sites are, and whom they are for."""
