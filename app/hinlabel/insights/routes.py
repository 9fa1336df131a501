"""The routes of the labelling loop."""

from fastapi import APIRouter

router = APIRouter(prefix="/{network}", tags=["insights"])
