"""Who may use a desk: people with passwords, and programs with tokens."""

import datetime
import hashlib
import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from time import monotonic
from typing import TYPE_CHECKING, Any, NamedTuple

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError
from sqlalchemy import Connection, func, select

from gongdan.errors import AccessError, BusyError, ConflictError, InputError, NotFoundError
from gongdan.store.account_schema import accounts, tokens
from gongdan.store.case import storable
from gongdan.tables.cells import plain

if TYPE_CHECKING:
    from gongdan.desk.desk import Desk

ADMIN, ANALYST = ROLES = ("admin", "analyst")
SHORTEST_PASSWORD = 8
LONGEST_NAME = 40

_SESSION = datetime.timedelta(hours=12)
_FREE_GUESSES = {"name": 5, "address": 20}  # several people may share one address behind a proxy
_LONGEST_WAIT_SECONDS = 300
_FORGIVEN_SECONDS = 3600
_hasher = PasswordHasher()


class Caller(NamedTuple):
    """A person or a program. `expires` is when a person's session ends."""

    name: str
    role: str
    expires: str | None = None


class Accounts:
    """An `admin` may train, import, erase and manage accounts; an `analyst` does the rest.

    Calls are checked against a copy in memory, which `refresh` renews.
    """

    def __init__(self, desk: "Desk") -> None:
        self._desk, self._guesses, self._refreshing = desk, _Guesses(), threading.Lock()
        self._callers: dict[str, Caller] = {}
        self.exist = False

    def refresh(self) -> None:
        """Take up what this or any other process has changed."""
        with self._refreshing:
            people = {row.key: row for row in self._desk.rows(select(accounts))}
            self._callers = {
                token.digest: Caller(owner.name, owner.role, token.expires)
                for token in self._desk.rows(select(tokens))
                if (owner := people.get(token.account) if token.account else token)
            }
            self.exist = bool(people)

    def caller(self, token: str) -> Caller | None:
        """Whose token this is; None for one that is unknown, revoked or expired."""
        found = self._callers.get(_digest(token))
        return None if found and found.expires and found.expires < _time() else found

    def people(self) -> list[dict[str, str]]:
        """Every account's name and role."""
        query = select(accounts.c.name, accounts.c.role).order_by(accounts.c.key)
        return [row._asdict() for row in self._desk.rows(query)]

    def add(self, name: str, password: str, role: str = ADMIN) -> None:
        """Make an account. From the first one on, every call needs a sign-in or a token."""
        row = plain(_checked_name(name)), name.strip(), _checked_role(role), _hashed(password)
        with self._changing() as connection:
            _refuse_taken(connection, name)
            connection.execute(accounts.insert().values(row))

    def update(self, name: str, *, password: str | None = None, role: str | None = None) -> None:
        """Change an account's role, or set its password, which signs it out everywhere."""
        values = {"password_hash": _hashed(password)} if password is not None else {}
        values |= {"role": _checked_role(role)} if role else {}
        with self._changing() as connection:
            key = _known(connection, name)
            if values:
                connection.execute(accounts.update().where(accounts.c.key == key), values)
            if password is not None:
                connection.execute(tokens.delete().where(tokens.c.account == key))

    def remove(self, name: str) -> None:
        """Remove an account. Its past decisions keep its name."""
        with self._changing() as connection:
            key = _known(connection, name)
            connection.execute(accounts.delete().where(accounts.c.key == key))
            connection.execute(tokens.delete().where(tokens.c.account == key))

    def sign_in(self, name: str, password: str, address: str = "") -> str:
        """A session's token. After some wrong guesses, each further one has to wait longer."""
        key = plain(storable(name))
        with self._guesses.attempt({"name": key, "address": address}):
            found = self._desk.rows(select(accounts.c.password_hash).where(accounts.c.key == key))
            try:
                # An unknown name takes as long as a known one, and so gives nothing away.
                _hasher.verify(found[0][0] if found else _nobodys_hash(), password)
            except VerificationError:
                raise AccessError("accounts.wrong_password") from None
        with self._changing() as connection:
            connection.execute(tokens.delete().where(tokens.c.expires < _time()))
            return _issue(connection, account=key, expires=_time(_SESSION))

    def sign_out(self, token: str) -> None:
        """End a session. A program's token is not one, and stays."""
        with self._changing() as connection:
            session = tokens.c.digest == _digest(token), tokens.c.account.is_not(None)
            connection.execute(tokens.delete().where(*session))

    def programs(self) -> list[dict[str, str]]:
        """The name, role and date of every program's token."""
        query = select(tokens.c.name, tokens.c.role, tokens.c.created).order_by(tokens.c.created)
        return [row._asdict() for row in self._desk.rows(query.where(tokens.c.account.is_(None)))]

    def issue_token(self, name: str, role: str = ANALYST) -> str:
        """A token for a program. Only its digest is kept, so it cannot be shown again."""
        name, role = _checked_name(name), _checked_role(role)
        with self._changing() as connection:
            _refuse_taken(connection, name)
            return _issue(connection, name=name, role=role)

    def revoke_token(self, name: str) -> None:
        """Make a program's token useless."""
        with self._changing() as connection:
            named = tokens.delete().where(tokens.c.name == storable(name))
            if not connection.execute(named).rowcount:
                raise NotFoundError("accounts.no_token", name=name)

    @contextmanager
    def _changing(self) -> Iterator[Connection]:
        with self._desk.database.writing(create=True) as writer:
            yield writer.connection
            admins = select(func.count()).where(accounts.c.role == ADMIN)
            if not writer.connection.execute(admins).scalar():
                raise InputError("accounts.needs_an_admin")
        self.refresh()


class _Guesses:
    """Wrong passwords, by the name tried and by where they came from."""

    def __init__(self) -> None:
        self._wrong: dict[tuple[str, str], tuple[int, float]] = {}
        self._turn = threading.Lock()  # or guesses sent together would all pass before one counted

    @contextmanager
    def attempt(self, sources: dict[str, str]) -> Iterator[None]:
        with self._turn:
            now = monotonic()
            self._wrong = {k: v for k, v in self._wrong.items() if now - v[1] < _FORGIVEN_SECONDS}
            past = {source: self._wrong.get(source, (0, now)) for source in sources.items()}
            for (kind, _), (count, last) in past.items():
                wait = min(5 * 2 ** min(count - _FREE_GUESSES[kind], 10), _LONGEST_WAIT_SECONDS)
                if count >= _FREE_GUESSES[kind] and now < last + wait:
                    raise BusyError("accounts.too_many_guesses", seconds=int(last + wait - now) + 1)
            try:
                yield
            except AccessError:
                self._wrong |= {source: (count + 1, now) for source, (count, _) in past.items()}
                raise
            self._wrong.pop(("name", sources["name"]), None)


def _issue(connection: Connection, **values: Any) -> str:
    token = secrets.token_urlsafe(32)
    connection.execute(tokens.insert().values(digest=_digest(token), created=_time(), **values))
    return token


def _refuse_taken(connection: Connection, name: str) -> None:
    """People and programs sign their changes by name, and own their jobs by it."""
    programs = select(tokens.c.name).where(tokens.c.account.is_(None))
    taken = connection.execute(programs.union_all(select(accounts.c.name))).scalars().all()
    if plain(name) in map(plain, taken):
        raise ConflictError("accounts.name_taken", name=name)


def _known(connection: Connection, name: str) -> str:
    key = plain(storable(name))
    if not connection.execute(select(accounts).where(accounts.c.key == key)).first():
        raise NotFoundError("accounts.no_account", name=name)
    return key


def _checked_name(name: str) -> str:
    if not (0 < len(name.strip()) <= LONGEST_NAME and name.isprintable()):
        raise InputError("accounts.bad_name", most=LONGEST_NAME)
    return name.strip()


def _checked_role(role: str) -> str:
    if role not in ROLES:
        raise InputError("accounts.bad_role", roles=ROLES)
    return role


def _hashed(password: str) -> str:
    if len(password) < SHORTEST_PASSWORD:
        raise InputError("accounts.short_password", fewest=SHORTEST_PASSWORD)
    return _hasher.hash(password)


@cache
def _nobodys_hash() -> str:
    return _hasher.hash(secrets.token_hex())


def _digest(token: str) -> str:
    """A token is random and long, so a quick hash protects it."""
    return hashlib.sha256(token.encode("utf-8")).hexdigest()


def _time(ahead: datetime.timedelta = datetime.timedelta()) -> str:
    return (datetime.datetime.now(datetime.UTC) + ahead).isoformat(timespec="seconds")
