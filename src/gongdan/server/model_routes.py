"""The routes for training, models and categories."""

from fastapi import APIRouter

from gongdan.desk.desk import Desk


def routes(desk: Desk) -> APIRouter:
    return APIRouter()
