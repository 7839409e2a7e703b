name: skillfit
description: Shows what a change does to the skills that coding agents list, and fails on what it breaks
branding:
  icon: check-square
  color: green

inputs:
  paths:
    description: Report only on these paths, one a line. Budgets still count the whole repository
  config:
    description: The config to use in place of skillfit.toml at the root
  hosts:
    description: Host ids, separated by commas. By default they are detected
  model:
    description: The models to take budgets from, separated by commas
  fail-on:
    description: The least severity that fails the step (error, warning or never)
    default: error
  version:
    description: The release to install. By default, that of this Action
  releases:
    description: The address of skillfit's releases, such as https://github.com/OWNER/skillfit/releases. By default, those of this Action's repository
  binary:
    description: The path of a ready skillfit binary, to install nothing
  sarif:
    description: Upload to code scanning, also when the check fails. Needs security-events write
    default: "false"
  category:
    description: The category of the SARIF. Each use of the Action that uploads needs its own
    default: skillfit
  comment:
    description: Keep one comment on the pull request up to date. Needs pull-requests write
    default: "false"
  suggestions:
    description: Offer fixes as review suggestions. Needs pull-requests write
    default: "false"
  unsafe-fixes:
    description: Put the fixes that need a review into the patch too
    default: "false"
  token:
    description: The token for fetching commits and a private release, and for the upload, the comment and the suggestions
    default: ${{ github.token }}

outputs:
  errors:
    description: The number of new errors
    value: ${{ steps.check.outputs.errors || '0' }}
  warnings:
    description: The number of new warnings
    value: ${{ steps.check.outputs.warnings || '0' }}
  sarif-file:
    description: The path of a SARIF file with all current findings
    value: ${{ steps.check.outputs.sarif-file }}
  patch-file:
    description: The path of a patch for git apply, empty if there is nothing to fix
    value: ${{ steps.check.outputs.patch-file }}
  budget-file:
    description: The path of an HTML page with each listing, its budget and a plan
    value: ${{ steps.check.outputs.budget-file }}

runs:
  using: composite
  steps:
    - id: install
      if: inputs.binary == ''
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/install.sh"
      env:
        VERSION: ${{ inputs.version }}
        REPOSITORY: ${{ github.action_repository }}
        RELEASES: ${{ inputs.releases }}
        TOKEN: ${{ inputs.token }}
    - id: check
      shell: bash
      run: '"$SKILLFIT" action'
      env:
        SKILLFIT: ${{ inputs.binary || steps.install.outputs.binary }}
        SKILLFIT_PATHS: ${{ inputs.paths }}
        SKILLFIT_CONFIG: ${{ inputs.config }}
        SKILLFIT_HOSTS: ${{ inputs.hosts }}
        SKILLFIT_MODEL: ${{ inputs.model }}
        SKILLFIT_FAIL_ON: ${{ inputs.fail-on }}
        SKILLFIT_SARIF: ${{ inputs.sarif }}
        SKILLFIT_CATEGORY: ${{ inputs.category }}
        SKILLFIT_COMMENT: ${{ inputs.comment }}
        SKILLFIT_SUGGESTIONS: ${{ inputs.suggestions }}
        SKILLFIT_UNSAFE_FIXES: ${{ inputs.unsafe-fixes }}
        SKILLFIT_TOKEN: ${{ inputs.token }}
