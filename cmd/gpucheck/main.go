// Gpucheck finds and fixes unchecked GPU status codes in Go code.
//
// Run "gpucheck -h" for its use. The same binary is a tool for go vet:
//
//	go vet -vettool=$(which gpucheck) ./...
package main

import (
	"context"
	"os"
	"os/signal"
	"runtime/debug"

	"github.com/gpucheck/gpucheck"
	"github.com/gpucheck/gpucheck/internal/cli"
)

// version is set by a release build.
var version string

func main() {
	if cli.IsVet(os.Args[1:]) {
		cli.Vet()
	}
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(150) // a run is short, and most of what it allocates stays live
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	context.AfterFunc(ctx, stop) // a second interrupt ends the process at once
	command := cli.Command{Stdout: os.Stdout, Stderr: os.Stderr, Version: version, Source: gpucheck.Source()}
	os.Exit(command.Run(ctx, os.Args[1:]))
}
