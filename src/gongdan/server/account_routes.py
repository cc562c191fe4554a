"""The routes that sign people in, and manage accounts and programs' tokens."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Request
from pydantic import Field

from gongdan.desk.desk import Desk
from gongdan.server.calls import ADMIN_ONLY, Who, on
from gongdan.server.guard import bearer_token
from gongdan.server.shapes import Body

Short = Annotated[str, Field(max_length=200)]
Role = Literal["admin", "analyst"]


class ByName(Body):
    name: Short


class SignIn(ByName):
    password: Short


class NewAccount(SignIn):
    role: Role = "analyst"


class AccountChange(ByName):
    password: Short | None = None
    role: Role | None = None


class NewToken(ByName):
    role: Role = "analyst"


class NewPassword(Body):
    old: Short
    new: Short


def routes(desk: Desk) -> APIRouter:
    """Signing in is the one call that needs no token."""
    api, accounts = APIRouter(), desk.accounts

    @api.post("/sign-in")
    @on("password")
    def sign_in(body: SignIn, request: Request) -> dict[str, str]:
        """Gives a token for twelve hours, to send as `Authorization: Bearer TOKEN`."""
        address = request.client.host if request.client else ""
        return {"token": accounts.sign_in(body.name, body.password, address)}

    @api.post("/sign-out")
    @on("write")
    def sign_out(request: Request, who: Who) -> dict[str, str]:
        if who.expires:
            accounts.sign_out(bearer_token(request.scope))
        return {}

    @api.post("/password")
    @on("password")
    def change_password(body: NewPassword, who: Who) -> dict[str, str]:
        """The caller's own. Every session ends, and the answer holds a new one."""
        accounts.sign_in(who.name, body.old)
        accounts.update(who.name, password=body.new)
        return {"token": accounts.sign_in(who.name, body.new)}

    @api.get("/accounts", dependencies=ADMIN_ONLY)
    @on("quick")
    def listed() -> dict[str, Any]:
        return {"people": accounts.people(), "programs": accounts.programs()}

    @api.post("/accounts", dependencies=ADMIN_ONLY)
    @on("password")
    def add_account(body: NewAccount) -> dict[str, str]:
        """The first must be an admin. From then on every call needs a sign-in or a token."""
        accounts.add(body.name, body.password, body.role)
        return {}

    @api.post("/accounts/update", dependencies=ADMIN_ONLY)
    @on("password")
    def update_account(body: AccountChange) -> dict[str, str]:
        accounts.update(body.name, password=body.password, role=body.role)
        return {}

    @api.post("/accounts/remove", dependencies=ADMIN_ONLY)
    @on("write")
    def remove_account(body: ByName) -> dict[str, str]:
        accounts.remove(body.name)
        return {}

    @api.post("/tokens", dependencies=ADMIN_ONLY)
    @on("write")
    def issue_token(body: NewToken) -> dict[str, str]:
        """A token for a program. It is shown this once."""
        return {"token": accounts.issue_token(body.name, body.role)}

    @api.post("/tokens/revoke", dependencies=ADMIN_ONLY)
    @on("write")
    def revoke_token(body: ByName) -> dict[str, str]:
        accounts.revoke_token(body.name)
        return {}

    return api
