- id: gpucheck
  name: gpucheck
  description: Finds unchecked GPU status codes in Go code.
  entry: gpucheck
  language: golang
  types: [go]
  # A change to a wrapper can make a finding in another package.
  pass_filenames: false
