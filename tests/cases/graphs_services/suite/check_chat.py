import pytest
from flows import survey


def test_from_conftest(app, started):
    app.run(halt_after=["tlak"])  # E: unknown-action
    started.run(halt_after=["tlak"])  # E: unknown-action


class TestSurvey:
    @pytest.fixture
    def app(self):
        return survey()

    def test_from_the_class(self, app):
        app.run(halt_after=["ask"])
        app.run(halt_after=["talk"])  # E: unknown-action


@pytest.mark.parametrize(
    ("name", "app"),
    [("survey", survey())],
)
def test_with_a_parameter_of_that_name(name, app):
    app.run(halt_after=["ask"])
