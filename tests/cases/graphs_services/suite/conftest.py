import pytest
from flows import chat


@pytest.fixture
def app():
    return chat()


@pytest.fixture
def started(app):
    app.run(halt_after=["tlak"])  # E: unknown-action
    return app
