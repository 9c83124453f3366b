def test_that_imports_nothing(app):
    app.run(halt_after=["tlak"])  # E: unknown-action
