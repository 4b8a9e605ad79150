# "golangci-lint custom" reads this file and writes ./custom-gcl. To use it from
# another project, copy it there and point path at your clone of gpucheck.
version: v2.15.0
plugins:
  - module: github.com/gpucheck/gpucheck
    import: github.com/gpucheck/gpucheck/plugin
    path: .
