  - repo: local
    hooks:
      - id: skillfit
        name: skillfit
        entry: skillfit checkARGUMENTS
        language: system
        always_run: true
        pass_filenames: false
