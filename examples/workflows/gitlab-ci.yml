# Set the variable SKILLFIT_URL to the git address of skillfit's repository.
skillfit:
  image: rust:1.95
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    # GitLab shows what a merge request changes by comparing its report with that of the target branch.
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  cache:
    key: skillfit
    paths: [.skillfit]
  script:
    - cargo install --locked --git "$SKILLFIT_URL" --root .skillfit skillfit
    - .skillfit/bin/skillfit check --format gitlab --fail-on never > code-quality.json
    - |
      if [ -n "${CI_MERGE_REQUEST_DIFF_BASE_SHA:-}" ]; then
        git fetch --depth=1 origin "$CI_MERGE_REQUEST_DIFF_BASE_SHA"
        .skillfit/bin/skillfit check --base "$CI_MERGE_REQUEST_DIFF_BASE_SHA"
      fi
  artifacts:
    when: always
    reports:
      codequality: code-quality.json
