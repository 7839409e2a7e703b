# A budget belongs to the whole repository, and pre-commit passes no deleted file, so both hooks always run.
- id: skillfit
  name: skillfit
  description: Lints agent skills against what each coding agent really shows its model
  entry: skillfit check --staged
  language: rust
  always_run: true
  pass_filenames: false
- id: skillfit-fix
  name: skillfit --fix
  description: Applies the safe fixes, and stops the commit until they are staged
  entry: skillfit check --staged --fix
  language: rust
  always_run: true
  pass_filenames: false
