"""`token` and `password`."""

import click

from gatherer.accounts import tokens, users
from gatherer.cli import session
from gatherer.store import preferences


@click.group()
def token() -> None:
    """Create, list and revoke API tokens."""


@token.command()
@click.argument("name")
def create(name: str) -> None:
    """Print a new API token. It cannot be shown again."""
    click.echo(tokens.create_token(session.database(), name))


@token.command("list")
def list_tokens() -> None:
    """List the tokens, with the first characters of each."""
    for each in tokens.all_tokens(session.database()):
        click.echo(f"{each.id}\t{each.name}\t{each.hint}…\t{each.created_at:%Y-%m-%dT%H:%M:%SZ}")


@token.command()
@click.argument("token_id", metavar="ID", type=int)
def revoke(token_id: int) -> None:
    """Stop a token from working. ID is the number that `token list` prints."""
    tokens.revoke_token(session.database(), token_id)


@click.group()
def password() -> None:
    """Reset the admin's password."""


@password.command()
@click.option("--ask", is_flag=True, help="Type a password, in place of a generated one.")
def reset(ask: bool) -> None:
    """Give the admin a new password, print it, and end every login."""
    new = users.new_password()
    if ask:
        new = click.prompt("New password", hide_input=True, confirmation_prompt=True, err=True)
    users.set_password(session.database(), new)
    if not ask:
        click.echo(new)


@click.command()
@click.option("--public/--private", default=None, help="Whether reading the API needs no token.")
@click.option(
    "--origin",
    "origins",
    multiple=True,
    metavar="ORIGIN",
    help="A web site whose pages may call the API (CORS). Repeat it; an empty one clears the list.",
)
def access(public: bool | None, origins: tuple[str, ...]) -> None:
    """Show or change who may call the API."""
    database = session.database()
    old = preferences.access(database)
    preferences.set_access(
        database,
        public=old.public if public is None else public,
        origins=list(filter(None, origins or old.origins)),
    )
    new = preferences.access(database)
    click.echo(f"reading: {'public' if new.public else 'needs a token'}")
    click.echo(f"origins: {' '.join(new.origins) or 'none'}")
