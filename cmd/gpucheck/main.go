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
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"syscall"

	"github.com/gpucheck/gpucheck"
	"github.com/gpucheck/gpucheck/internal/cli"
	"github.com/gpucheck/gpucheck/internal/driver/cache"
)

// version is set by a release build.
var version string

func main() {
	if cli.IsVet(os.Args[1:]) {
		// go vet starts a run for each package, and most of what that allocates stays live.
		if os.Getenv("GOGC") == "" {
			debug.SetGCPercent(400)
		}
		cli.Vet()
	}
	collectLate()
	ctx, stop := signal.NotifyContext(context.Background(), stopSignals()...)
	signal.Ignore(syscall.SIGPIPE) // a closed pipe is an error like any other
	context.AfterFunc(ctx, stop)   // a second interrupt ends the process at once
	command := cli.Command{Stdout: os.Stdout, Stderr: os.Stderr, Version: version, Cache: cache.Dir(), Source: gpucheck.Source()}
	os.Exit(command.Run(ctx, os.Args[1:]))
}

// stopSignals returns the signals that end a run with no file changed.
func stopSignals() []os.Signal {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup; to ask for it would undo that
		signals = append(signals, syscall.SIGHUP)
	}
	return signals
}

// The heap may grow up to heapFloor before it is collected, and in any case by leastPercent of what is live.
const (
	heapFloor    = 290 << 20
	leastPercent = 75
)

// collectLate spares a small heap most of its collections. It sets the pace anew after each.
func collectLate() {
	if os.Getenv("GOGC")+os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	const leastGoal = 4 << 20 // the runtime's, at 100 percent
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(max(leastPercent, int(100*heapFloor/max(live[0].Value.Uint64(), leastGoal))-100))
	runtime.AddCleanup(new([32]byte), func(struct{}) { collectLate() }, struct{}{})
}
