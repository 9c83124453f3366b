from flows import chat

from web import routes


async def lifespan(api):
    api.state.bot = chat()
    api.include_router(routes.router)
    yield
