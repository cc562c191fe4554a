"""The routes for hot issues."""

from fastapi import APIRouter

from gongdan.desk.desk import Desk


def routes(desk: Desk) -> APIRouter:
    return APIRouter()
