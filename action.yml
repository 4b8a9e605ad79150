name: gpucheck
description: Finds GPU status codes that Go code drops or tests wrongly.
inputs:
  args:
    description: The flags and packages, with spaces between them. Quotes have no meaning.
    default: -strict
  working-directory:
    description: Where to run, from the workspace. Paths in args start there.
    default: .
  go-version:
    description: The Go to install, at least that of your module. Later steps get it too. If empty, it is the one on the PATH.
    default: stable
  upload:
    description: Whether to upload the findings to code scanning.
    default: "true"
  category:
    description: The category of the upload, which replaces the last one of that category. If empty, it is gpucheck, or gpucheck/DIR with a working directory.
    default: ""
outputs:
  sarif:
    description: The path of the SARIF file.
    value: ${{ steps.check.outputs.sarif }}
runs:
  using: composite
  steps:
    - if: inputs.go-version != ''
      uses: actions/setup-go@v6
      with:
        go-version: ${{ inputs.go-version }}
        cache: false
    - id: names
      shell: bash
      env:
        GPUCHECK_ARGS: ${{ inputs.args }}
        GPUCHECK_DIRECTORY: ${{ inputs.working-directory }}
        GPUCHECK_CATEGORY: ${{ inputs.category }}
      run: bash "$GITHUB_ACTION_PATH/action.sh" names
    - uses: actions/cache/restore@v5
      id: cache
      with:
        path: ${{ runner.temp }}/gpucheck-cache
        key: gpucheck-${{ runner.os }}-${{ github.job }}-${{ strategy.job-index }}-${{ steps.names.outputs.key }}-${{ github.sha }}
        restore-keys: gpucheck-${{ runner.os }}-${{ github.job }}-${{ strategy.job-index }}-${{ steps.names.outputs.key }}-
    - id: check
      shell: bash
      env:
        GPUCHECK_ARGS: ${{ inputs.args }}
        GPUCHECK_DIRECTORY: ${{ inputs.working-directory }}
      run: bash "$GITHUB_ACTION_PATH/action.sh"
    # actions/cache itself would save nothing after a run with findings.
    - if: ${{ !cancelled() && steps.check.outputs.sarif != '' && steps.cache.outputs.cache-hit != 'true' }}
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/gpucheck-cache
        key: ${{ steps.cache.outputs.cache-primary-key }}
    - if: ${{ !cancelled() && steps.check.outputs.sarif != '' && inputs.upload == 'true' }}
      uses: github/codeql-action/upload-sarif@v4
      with:
        sarif_file: ${{ steps.check.outputs.sarif }}
        category: ${{ steps.names.outputs.category }}
        checkout_path: ${{ steps.names.outputs.checkout }}
