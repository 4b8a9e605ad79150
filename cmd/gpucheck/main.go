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
	"syscall"

	"github.com/gpucheck/gpucheck"
	"github.com/gpucheck/gpucheck/internal/cache"
	"github.com/gpucheck/gpucheck/internal/cli"
)

// version is set by a release build.
var version string

func main() {
	// Runs are short, and most of what they allocate stays live. go vet starts
	// one for each package.
	if cli.IsVet(os.Args[1:]) {
		collectLess(400)
		cli.Vet()
	}
	collectLess(150)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	signal.Ignore(syscall.SIGPIPE) // a closed pipe is an error like any other
	context.AfterFunc(ctx, stop)   // a second interrupt ends the process at once
	command := cli.Command{Stdout: os.Stdout, Stderr: os.Stderr, Version: version, Cache: cache.Dir(), Source: gpucheck.Source()}
	os.Exit(command.Run(ctx, os.Args[1:]))
}

func collectLess(percent int) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(percent)
	}
}
