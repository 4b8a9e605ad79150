module github.com/gpucheck/gpucheck

go 1.26.0

require (
	github.com/aymanbagabas/go-udiff v0.4.2 // indirect
	github.com/golangci/plugin-module-register v0.1.2 // indirect
	golang.org/x/tools v0.53.0 // indirect
)
