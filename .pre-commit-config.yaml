repos:
  - repo: local
    hooks:
      - id: lint
        name: ruff, mypy and the layers
        entry: make lint
        language: system
        types: [python]
        pass_filenames: false
