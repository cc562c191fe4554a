"""The routes for labelling rounds."""

from fastapi import APIRouter

from gongdan.desk.desk import Desk


def routes(desk: Desk) -> APIRouter:
    return APIRouter()
