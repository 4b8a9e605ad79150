package status

import (
	"cmp"
	"slices"

	"github.com/gpucheck/gpucheck/internal/base/param"
	"github.com/gpucheck/gpucheck/internal/catalog"
)

// A Summary says how a function treats statuses. It is one comparable value, and
// is zero for a function that has nothing to do with them.
type Summary struct {
	Results [2]Result    // the last ones that carry a status
	Does    catalog.Role // the roles of all GPU calls that it leads to

	Out         Origin `json:",omitzero"` // the status that it writes through a pointer
	OutParam    param.Index
	OutRequired bool // the handle that it returns does not show failure

	Sign   Sign   `json:",omitzero"`
	Raises Origin `json:",omitzero"` // the statuses on whose failure it panics

	Outputs       Outputs
	NeedsReceiver bool // it crashes if its receiver is nil

	Checks   param.Set // a failure in these stops the program
	Panics   bool      // by a panic, which a caller may recover from
	Strict   param.Set // if one of these flags is true, it stops on each failure that it would return
	NilTests param.Set // these errors are compared with nil
	Sends    param.Set // it sends its status on these channels
	Recovers bool      // it calls recover, so it matters who defers it
	Effects  bool      // it may do more with a status argument than convert it

	// Names are looked up as codes of the family NamesOf.
	Names   param.Set
	NamesOf string

	Proof Proof `json:",omitzero"`
}

// A Result describes one result of a function.
type Result struct {
	Origin
	Index int
	From  param.Set // the parameters that it is made from
	Field string    // for a C struct, the field that has the status
	Only  Failures  // all that it can be besides success, if they are known

	Doubtful bool // it only may be made from those parameters: see Value.doubtful
	Recoded  bool // it has numbers of the program's own for their codes
}

// A Sign is a result that tells of a status without being one: a text, a truth value,
// or whatever a C function returns that tests the status itself. To drop a sign is no
// fault, but an error that is made from one may carry the failure.
type Sign struct {
	Origin
	Index int
}

// Result returns what is known of a result.
func (s *Summary) Result(index int) Result {
	for _, r := range s.Results {
		if r.Index == index && r != (Result{}) {
			return r
		}
	}
	return Result{}
}

// addResult joins in a result. Of more than there is room for, the first go.
func (s *Summary) addResult(r Result) {
	if r.Kind == None && r.From == 0 {
		return
	}
	if old := s.Result(r.Index); old != (Result{}) {
		r.Origin, r.From = old.join(r.Origin), old.From|r.From
		r.Only = r.Only.join(old.Only)
		r.Doubtful, r.Recoded = r.Doubtful || old.Doubtful, r.Recoded || old.Recoded
		s.Results[slices.Index(s.Results[:], old)] = r
	} else if s.Results[0] == (Result{}) || r.Index > s.Results[0].Index {
		s.Results = [2]Result{r, s.Results[0]}
	} else if s.Results[1] == (Result{}) || r.Index > s.Results[1].Index {
		s.Results[1] = r
	}
}

// ReturnsStatus reports whether a result is a status of the function's own.
func (s *Summary) ReturnsStatus() bool { return s.Results[0].IsStatus() || s.Results[1].IsStatus() }

// Gives reports whether a call of the function makes a status of its own.
func (s *Summary) Gives() bool { return s.Out.IsStatus() || s.ReturnsStatus() }

// Join returns the summary of a call that goes to either function. One that has
// nothing to do with statuses, such as a mock, changes nothing.
func (s Summary) Join(other Summary) Summary {
	if s == (Summary{}) || other == (Summary{}) {
		return cmp.Or(s, other)
	}
	switch { // one that only passes on what it is given says nothing of outputs
	case s.Gives() == other.Gives():
		s.Outputs = s.Outputs.join(other.Outputs)
	case other.Gives():
		s.Outputs = other.Outputs
	}
	for _, r := range other.Results {
		s.addResult(r)
	}
	if other.Out.IsStatus() {
		s.Out, s.OutParam = s.Out.join(other.Out), other.OutParam
	}
	s.Sign = cmp.Or(s.Sign, other.Sign)
	s.Raises = s.Raises.join(other.Raises)
	s.Panics = s.Panics || other.Panics
	s.Strict &= other.Strict
	if s.Proof != other.Proof {
		s.Proof = Proof{}
	}
	if s.Names != other.Names || s.NamesOf != other.NamesOf {
		s.Names, s.NamesOf = 0, ""
	}
	s.Does |= other.Does
	s.Checks |= other.Checks
	s.Sends |= other.Sends
	s.Effects = s.Effects || other.Effects
	s.Recovers = s.Recovers || other.Recovers
	s.NeedsReceiver = s.NeedsReceiver && other.NeedsReceiver
	return s
}
