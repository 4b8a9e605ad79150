package reuse

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"sync"

	"github.com/gpucheck/gpucheck/internal/analysis/infer"
	"github.com/gpucheck/gpucheck/internal/analysis/lifecycle"
	"github.com/gpucheck/gpucheck/internal/analysis/status"
	"github.com/gpucheck/gpucheck/internal/base/disk"
	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/code/resolve"
)

// sums holds the hashes of a fact: of all of it, of its gist, and of its alarm.
type sums struct {
	exact       disk.Sum
	gist, alarm uint64
}

// knownSums saves printing the few thousand facts that there are again and again.
var knownSums = struct {
	sync.Mutex
	byKey map[factKey][]summedFact
}{byKey: map[factKey][]summedFact{}}

// A factKey is the part of a fact that tells most of them apart, and that a map can take.
type factKey struct {
	name   resolve.Fact
	status status.Summary
	events int
}

type summedFact struct {
	fact infer.Fact
	sums
}

func sumsOf(fact infer.Fact) sums {
	knownSums.Lock()
	defer knownSums.Unlock()
	key := factKey{fact.Name, fact.Status, len(fact.Lifecycle.Summary.Events)}
	for _, known := range knownSums.byKey[key] {
		if known.fact.Equal(fact) {
			return known.sums
		}
	}
	s := computeSums(fact)
	knownSums.byKey[key] = append(knownSums.byKey[key], summedFact{fact, s})
	return s
}

func computeSums(fact infer.Fact) sums {
	whole, _ := json.Marshal(fact)
	gist, _ := json.Marshal(gistOf(fact))
	s := sums{exact: sha256.Sum256(whole), gist: short(string(gist))}
	if alarm := alarmOf(fact); alarm != "" {
		s.alarm = short(alarm)
	}
	return s
}

// gistOf leaves out of a fact what only words a message or a fix. A wrapper's error
// means the same to its callers, whichever backend is built.
func gistOf(f infer.Fact) infer.Fact {
	unnamed := func(codes string) string {
		if codes == "" {
			return ""
		}
		return "some"
	}
	s := &f.Status
	for _, o := range []*status.Origin{&s.Results[0].Origin, &s.Results[1].Origin, &s.Sign.Origin, &s.Raises} {
		if o.Kind == status.Error {
			o.FamilyID, o.Inexact, o.Roles = "", false, purpose(o.Roles)
			o.Normal, o.Tolerated = unnamed(o.Normal), unnamed(o.Tolerated)
			if o.Roles == catalog.Work {
				o.Normal, o.Tolerated = "", ""
			}
		}
	}
	f.Status.Does = purpose(f.Status.Does) | f.Status.Does&catalog.Release
	f.Lifecycle = lifecycle.Fact{Summary: f.Lifecycle.Summary.Gist()}
	f.Name.MayEnd = false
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
	for _, given := range f.Answers.Gives {
		alarm += " " + given.Code
	}
	return alarm + f.Lifecycle.Summary.Alarm()
}

func short(text string) uint64 {
	sum := disk.SumOf(text)
	return binary.LittleEndian.Uint64(sum[:])
}
