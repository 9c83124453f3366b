"""It runs an application that the module that imports it has made."""

from fastapi import APIRouter, Depends, Request

from typedburr import Application

router = APIRouter()


def bot(request: Request) -> Application:
    return request.app.state.bot


def reply(request: Request, app: Application = Depends(bot)):
    app.run(halt_after=["talk"])
    app.run(halt_after=["tlak"])  # E: unknown-action
    request.app.state.agent.run(halt_after=["tlak"])  # only another program has an agent
