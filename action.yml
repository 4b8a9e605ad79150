name: gpucheck
description: Finds GPU status codes that Go code drops or tests wrongly.
inputs:
  args:
    description: The flags and packages, with spaces between them. Quotes have no meaning.
    default: -strict
  go-version:
    description: The Go to install, at least that of your module. If empty, it is the one on the PATH.
    default: stable
  upload:
    description: Whether to upload the findings to code scanning.
    default: "true"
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
    - uses: actions/cache/restore@v5
      id: cache
      with:
        path: ${{ runner.temp }}/gpucheck-cache
        key: gpucheck-${{ runner.os }}-${{ github.job }}-${{ github.sha }}
        restore-keys: gpucheck-${{ runner.os }}-${{ github.job }}-
    - id: check
      shell: bash
      env:
        GPUCHECK_ARGS: ${{ inputs.args }}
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
        category: gpucheck
