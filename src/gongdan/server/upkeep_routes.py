"""The routes for backups, word lists, imports and erasing."""

from fastapi import APIRouter

from gongdan.desk.desk import Desk


def routes(desk: Desk) -> APIRouter:
    return APIRouter()
