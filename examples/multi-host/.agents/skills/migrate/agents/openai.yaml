# Codex ignores disable-model-invocation.
policy:
  allow_implicit_invocation: false
