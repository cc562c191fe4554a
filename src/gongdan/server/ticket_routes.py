"""The routes for tickets, the review queue and the checks on routed tickets."""

from fastapi import APIRouter

from gongdan.desk.desk import Desk


def routes(desk: Desk) -> APIRouter:
    return APIRouter()
