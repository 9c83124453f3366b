# The hook of .pre-commit-hooks.yaml, from this checkout: activate .venv, which `make lint` makes.
repos:
  - repo: local
    hooks:
      - id: typedburr
        name: typedburr
        entry: typedburr lint --force-exclude --with-importers
        language: system
        files: ^docs/examples/
        types: [python]
        require_serial: true
