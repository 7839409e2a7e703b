# Set the variable SKILLFIT_URL to the git address of skillfit's repository.
skillfit:
  image: rust:1.95
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  cache:
    key: skillfit
    paths: [.skillfit]
  script:
    - cargo install --locked --git "$SKILLFIT_URL" --root .skillfit skillfit
    - git fetch --depth=1 origin "$CI_MERGE_REQUEST_DIFF_BASE_SHA"
    - .skillfit/bin/skillfit check --base "$CI_MERGE_REQUEST_DIFF_BASE_SHA" --output gitlab=code-quality.json
  artifacts:
    when: always
    reports:
      codequality: code-quality.json
