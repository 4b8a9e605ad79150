package reuse

import (
	"encoding/binary"
	"fmt"
	"sync"

	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/disk"
	"github.com/gpucheck/gpucheck/internal/infer"
	"github.com/gpucheck/gpucheck/internal/status"
)

// sums holds the hashes of a fact: of all of it, and of its gist.
type sums struct {
	exact disk.Sum
	gist  uint64
}

// knownSums saves printing the few thousand facts that there are again and again.
var knownSums sync.Map

func sumsOf(fact infer.Fact) sums {
	if known, ok := knownSums.Load(fact); ok {
		return known.(sums)
	}
	gist := disk.SumOf(fmt.Sprintf("%#v", gistOf(fact)))
	s := sums{disk.SumOf(fmt.Sprintf("%#v", fact)), binary.LittleEndian.Uint64(gist[:])}
	knownSums.Store(fact, s)
	return s
}

// gistOf leaves out of a fact what only words a message or a fix. A wrapper's error
// means the same to its callers, whichever backend is built.
func gistOf(f infer.Fact) infer.Fact {
	unname := func(names ...*string) {
		for _, name := range names {
			*name = map[bool]string{true: "some"}[*name != ""]
		}
	}
	for _, o := range []*status.Origin{&f.Status.Results[0].Origin, &f.Status.Results[1].Origin} {
		if o.Kind == status.Error {
			o.FamilyID, o.Inexact, o.Roles = "", false, purpose(o.Roles)
			unname(&o.Normal, &o.Tolerated)
		}
	}
	f.Status.Does = purpose(f.Status.Does) | f.Status.Does&catalog.Release
	t := &f.Thread
	unname(&f.Resource.Acquires[0].Release, &f.Resource.Acquires[1].Release, &f.Resource.ReleasedBy,
		&t.Sets, &t.Uses, &t.Launches, &t.ReadsError, &t.Hazard.First, &t.Hazard.Then)
	return f
}

// purpose returns some roles, or Work alone if that is among them.
func purpose(roles catalog.Role) catalog.Role {
	if roles&catalog.Work != 0 {
		return catalog.Work
	}
	return roles
}

// leadsToFindings reports whether a caller can be at fault only because of a fact.
func leadsToFindings(f infer.Fact) bool {
	return f.Name.Const+f.Name.FamilyID+f.Name.Symbol != "" || f.Status.Gives() || f.Status.Results[0].From != 0 || f.Thread.Sets != "" || f.Thread.Hazard.First != ""
}
