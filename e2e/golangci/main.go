// Golangci is golangci-lint with the gpucheck plugin: what "golangci-lint custom"
// builds, without its need to clone a repository.
package main

import (
	"fmt"
	"os"

	"github.com/golangci/golangci-lint/v2/pkg/commands"
	"github.com/golangci/golangci-lint/v2/pkg/exitcodes"

	_ "github.com/gpucheck/gpucheck/plugin"
)

func main() {
	// A development version makes the cache depend on the binary.
	if err := commands.Execute(commands.BuildInfo{Version: "(devel)", GoVersion: "go1.26"}); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(exitcodes.Failure)
	}
}
