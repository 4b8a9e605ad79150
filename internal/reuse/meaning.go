package reuse

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"sync"

	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/disk"
	"github.com/gpucheck/gpucheck/internal/infer"
	"github.com/gpucheck/gpucheck/internal/resource"
	"github.com/gpucheck/gpucheck/internal/status"
)

// sums holds the hashes of a fact: of all of it, of its gist, and of its alarm.
type sums struct {
	exact       disk.Sum
	gist, alarm uint64
}

// knownSums saves printing the few thousand facts that there are again and again.
var knownSums sync.Map

func sumsOf(fact infer.Fact) sums {
	if known, ok := knownSums.Load(fact); ok {
		return known.(sums)
	}
	whole, _ := json.Marshal(fact)
	gist, _ := json.Marshal(gistOf(fact))
	s := sums{exact: sha256.Sum256(whole), gist: short(string(gist))}
	if alarm := alarmOf(fact); alarm != "" {
		s.alarm = short(alarm)
	}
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
	for _, o := range []*status.Origin{&f.Status.Results[0].Origin, &f.Status.Results[1].Origin, &f.Status.Sign.Origin, &f.Status.Raises} {
		if o.Kind == status.Error {
			o.FamilyID, o.Inexact, o.Roles = "", false, purpose(o.Roles)
			if unname(&o.Normal, &o.Tolerated); o.Roles == catalog.Work {
				o.Normal, o.Tolerated = "", ""
			}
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

// alarmOf returns the part of a fact that can put a caller at fault, or "".
func alarmOf(f infer.Fact) string {
	alarm := f.Name.Const + f.Name.FamilyID + f.Name.Symbol + f.Status.Out.FamilyID
	if f.Status.Sign.IsStatus() {
		alarm += " tells"
	}
	for _, r := range f.Status.Results {
		if r != (status.Result{}) {
			alarm += fmt.Sprint(" ", r.Index, r.Kind, r.From != 0, r.Releases())
		}
		if r.Kind == status.Code {
			alarm += r.FamilyID
		}
	}
	if a := f.Resource.Acquires[0]; a.Way != 0 && a.Kind == resource.GPU {
		alarm += " acquires"
	}
	if t := f.Thread; t.Sets+t.Uses+t.Hazard.First != "" {
		alarm += fmt.Sprint(" ", t.Sets != "", t.Uses != "", t.Hazard.First != "")
	}
	return alarm
}

func short(text string) uint64 {
	sum := disk.SumOf(text)
	return binary.LittleEndian.Uint64(sum[:])
}
