// Emptyvet is the peer of the vet benchmark: a tool whose analyzer has one fact
// type and does nothing.
package main

import (
	"runtime/debug"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/unitchecker"
)

type fact struct{}

func (*fact) AFact() {}

func main() {
	debug.SetGCPercent(400) // as gpucheck does
	unitchecker.Main(&analysis.Analyzer{
		Name: "empty", Doc: "do nothing", FactTypes: []analysis.Fact{new(fact)},
		Run: func(*analysis.Pass) (any, error) { return nil, nil },
	})
}
