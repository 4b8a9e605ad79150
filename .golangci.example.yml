# Settings for a golangci-lint that has been built with the gpucheck plugin
# (see .custom-gcl.yml). Copy what you need to your .golangci.yml.
version: "2"

linters:
  default: none
  enable:
    - gpucheck
  settings:
    custom:
      gpucheck:
        type: module
        description: Finds unchecked GPU status codes.
        # Choices are best made in gpucheck.toml, for every driver. A setting
        # here overrides its key there, even if it is false or empty.
        settings:
          # blank: false # also report a status that is assigned to _
          # disable: [] # rules to switch off, such as cleanup
          # enable: [] # rules to switch on that are off by default: unnamed
          # only: [] # rules to keep on, with all others off

issues:
  # By default golangci-lint hides repeats, and GPU findings repeat a lot.
  max-same-issues: 0
  max-issues-per-linter: 0
  uniq-by-line: false
