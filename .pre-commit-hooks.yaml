- id: gpucheck
  name: gpucheck
  description: Finds unchecked GPU status codes in Go code.
  entry: gpucheck
  language: golang
  files: \.(go|c|cc|cpp|cxx|cu|hip|m|h|hh|hpp|hxx|cuh)$|(^|/)go\.(mod|work)$
  # A change to a wrapper can make a finding in another package.
  pass_filenames: false
