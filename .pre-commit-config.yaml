# The hooks use the tools of the active environment, so that they are the versions that CI pins.
repos:
  - repo: local
    hooks:
      - id: ruff
        name: Ruff
        entry: ruff check
        language: system
        types: [python]
      - id: ruff-format
        name: Ruff's formatting
        entry: ruff format --check
        language: system
        types: [python]
      - id: mypy
        name: mypy
        entry: mypy
        language: system
        files: ^src/
        pass_filenames: false
      - id: import-contracts
        name: Import contracts
        entry: lint-imports
        language: system
        files: ^(src/|pyproject\.toml)
        pass_filenames: false
