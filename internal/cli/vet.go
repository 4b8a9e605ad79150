package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/unitchecker"

	"github.com/gpucheck/gpucheck/internal/base/disk"
	"github.com/gpucheck/gpucheck/internal/code/project"
	"github.com/gpucheck/gpucheck/internal/driver/cache"
	"github.com/gpucheck/gpucheck/internal/driver/suite"
	"github.com/gpucheck/gpucheck/internal/fix"
	"github.com/gpucheck/gpucheck/internal/fix/helper"
)

// IsVet reports whether the arguments are those that go vet gives to its tool.
func IsVet(args []string) bool {
	if len(args) == 0 {
		return false
	}
	asksAboutTool := len(args) == 1 && (args[0] == "-V=full" || args[0] == "-flags")
	return asksAboutTool || strings.HasSuffix(args[len(args)-1], "vet.cfg")
}

// Vet runs as the tool of go vet, and exits.
func Vet() {
	if os.Args[1] == "-V=full" {
		os.Exit(printVetVersion())
	}
	// go vet runs its tool in each package's directory, and does not say where it was started.
	dir, _ := os.Getwd()
	options := &project.Options{Exclude: project.Globs{Dir: helper.ModuleRoot(dir)}}
	addOptions(flag.CommandLine, options)
	analyzers := suite.Analyzers(options, fix.Vet)
	if isForFactsOnly(os.Args[len(os.Args)-1]) {
		suite.SkipRules(analyzers)
	}
	exitOnError(analyzers[0].Requires) // which all the rules share
	unitchecker.Main(analyzers...)
}

// isForFactsOnly reports whether go vet's file of settings is for a dependency. unitchecker
// would apply the rules to that too, since they stand on facts, and then drop the findings.
func isForFactsOnly(path string) bool {
	var config unitchecker.Config
	text, _ := os.ReadFile(path) // unitchecker reports what is wrong with it
	return json.Unmarshal(text, &config) == nil && config.VetxOnly
}

// printVetVersion tells go vet what to key its cache on: this program, and the project files.
// go vet asks once a run, so this is also when those are checked. It returns the exit code.
func printVetVersion() int {
	stamp, surveyErr := suite.Survey(context.Background())
	program, err := cache.HashOfProgram()
	if err = cmp.Or(surveyErr, err); err != nil {
		fmt.Fprintln(os.Stderr, "gpucheck:", err)
		return exitTrouble
	}
	fmt.Printf("gpucheck version devel buildID=%x\n", disk.SumOf(program, stamp))
	return exitClean
}

// exitOnError has some analyzers, and those that they require, end the run with their error.
// go vet would only say that a prerequisite has failed, and of a dependency nothing at all.
func exitOnError(analyzers []*analysis.Analyzer) {
	for _, a := range analyzers {
		run := a.Run
		a.Run = func(pass *analysis.Pass) (any, error) {
			result, err := run(pass)
			if err != nil {
				fmt.Fprintln(os.Stderr, "gpucheck:", err)
				os.Exit(exitTrouble)
			}
			return result, nil
		}
		exitOnError(a.Requires)
	}
}
