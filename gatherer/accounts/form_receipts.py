"""Receipts of sent forms, by which each takes effect once, and the secrets that forms make.

They are in the database, so they hold across processes. What they keep is encrypted with the
login's key, which only the browser has, so the database does not reveal it.
"""

import hashlib
import secrets
import time
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import select
from sqlalchemy.exc import IntegrityError

from gatherer.errors import GathererError
from gatherer.store.database import Database
from gatherer.store.digests import text_digest
from gatherer.store.tables.accounts import form_receipts

_SECRET_LIFETIME = timedelta(minutes=10)
_POLL_SECONDS = 0.05


@dataclass(frozen=True)
class Receipt:
    """One form, as one login filled it in."""

    database: Database
    login_key: str
    digest: str

    @classmethod
    def of(cls, database: Database, login_key: str, form: str) -> "Receipt":
        return cls(database, login_key, text_digest(f"{login_key} {form}"))

    def claim(self, wait_seconds: float = 60) -> str | None:
        """None if the caller is to act on the form, or else the outcome of its first sending.

        While that is under way, this waits for it. If it is refused, the caller takes its place.
        """
        deadline = time.monotonic() + wait_seconds
        stored = select(form_receipts.c.outcome).filter_by(digest=self.digest)
        while True:
            row = self.database.first_row(stored)
            if row is None and _insert(self.database, self.digest, reader=self.digest):
                return None
            if row is not None and row.outcome:
                return _decrypt(row.outcome, self.login_key, f"{self.digest} outcome")
            if time.monotonic() >= deadline:
                raise GathererError(
                    "This form was sent before, and that has not ended. "
                    "See whether it took effect before you send it again."
                )
            time.sleep(_POLL_SECONDS)

    def settle(self, outcome: str) -> None:
        sealed = _encrypt(outcome, self.login_key, f"{self.digest} outcome")
        update = form_receipts.update().filter_by(digest=self.digest)
        self.database.write(update.values(outcome=sealed))

    def release(self) -> None:
        """Let the form be sent again."""
        self.database.write(form_receipts.delete().filter_by(digest=self.digest))


def keep_secret(database: Database, login_key: str, page: str, secret: str) -> None:
    """Store a new password or token until `page` shows it to this login."""
    digest = secrets.token_hex(32)
    sealed = _encrypt(secret, login_key, digest)
    _insert(database, digest, reader=_reader_digest(login_key, page), sealed=sealed)


def take_secret(database: Database, login_key: str, page: str) -> str | None:
    """Return and erase the newest secret that is stored for this login and page."""
    c = form_receipts.c
    waiting = select(form_receipts).filter_by(reader=_reader_digest(login_key, page))
    waiting = waiting.where(c.sealed.is_not(None), c.sent_at > database.now() - _SECRET_LIFETIME)
    row = database.first_row(waiting.order_by(c.sent_at.desc()).limit(1))
    if row is None:
        return None
    with database.writing() as connection:
        if not connection.execute(form_receipts.delete().filter_by(digest=row.digest)).rowcount:
            return None
    return _decrypt(row.sealed, login_key, row.digest)


def seal(text: str, login_key: str) -> str:
    """Encrypt what a form has to carry for this login, and must not show."""
    nonce = secrets.token_hex(16)
    return f"{nonce}.{_encrypt(text, login_key, nonce)}"


def unseal(sealed: str, login_key: str) -> str:
    """The reverse of `seal`. For any other text or login, it raises ValueError or gives noise."""
    nonce, _, text = sealed.partition(".")
    return _decrypt(text, login_key, nonce)


def _insert(database: Database, digest: str, **values: str) -> bool:
    row = {"digest": digest, "sent_at": database.now(), **values}
    try:
        database.write(form_receipts.insert(), row)
    except IntegrityError:
        return False
    return True


def _reader_digest(login_key: str, page: str) -> str:
    return text_digest(f"{login_key} {page}")


def _encrypt(text: str, login_key: str, nonce: str) -> str:
    return _xor_cipher(text.encode(), login_key, nonce).hex()


def _decrypt(sealed: str, login_key: str, nonce: str) -> str:
    return _xor_cipher(bytes.fromhex(sealed), login_key, nonce).decode()


def _xor_cipher(data: bytes, login_key: str, nonce: str) -> bytes:
    """Each nonce is used for one text only."""
    pad = hashlib.shake_256(f"{login_key} {nonce}".encode()).digest(len(data))
    return bytes(a ^ b for a, b in zip(data, pad, strict=True))
