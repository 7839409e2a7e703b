  - repo: local
    hooks:
      - id: skillfit
        name: skillfit
        entry: skillfit check --stagedARGUMENTS
        language: system
        always_run: true
        pass_filenames: false
