package status

import (
	"cmp"
	"go/types"
	"slices"

	"github.com/gpucheck/gpucheck/internal/base/param"
	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/code/heuristic"
	"github.com/gpucheck/gpucheck/internal/code/resolve"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
)

// A Summary says how a function treats statuses. It is one comparable value, and
// is zero for a function that has nothing to do with them.
type Summary struct {
	Results [2]Result    // the last ones that carry a status
	Does    catalog.Role // the roles of all GPU calls that it leads to

	Out         Origin // the status that it writes through a pointer
	OutParam    param.Index
	OutRequired bool // the handle that it returns does not show failure

	Sign   Sign
	Raises Origin // the statuses on whose failure it panics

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

	Proof Proof
}

// A Result describes one result of a function.
type Result struct {
	Origin
	Index int
	From  param.Set // the parameters that it is made from
	Field string    // for a C struct, the field that has the status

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
	for _, r := range other.Results {
		s.addResult(r)
	}
	if other.Out.IsStatus() {
		s.Out, s.OutParam = s.Out.join(other.Out), other.OutParam
	}
	s.Sign, s.Raises, s.Panics = cmp.Or(s.Sign, other.Sign), s.Raises.join(other.Raises), s.Panics || other.Panics
	s.Strict &= other.Strict
	if s.Proof != other.Proof {
		s.Proof = Proof{}
	}
	if s.Names != other.Names || s.NamesOf != other.NamesOf {
		s.Names, s.NamesOf = 0, ""
	}
	s.Does, s.Checks, s.Sends, s.Effects = s.Does|other.Does, s.Checks|other.Checks, s.Sends|other.Sends, s.Effects || other.Effects
	s.Recovers, s.NeedsReceiver, s.Outputs = s.Recovers || other.Recovers, s.NeedsReceiver && other.NeedsReceiver, s.Outputs.join(other.Outputs)
	return s
}

// given returns what is known of a callee without looking at Go code.
func (p *Package) given(c *resolve.Callee) (s Summary, final bool) {
	switch {
	case c.Declared != nil:
		return p.declared(c), true
	case c.IsNative():
		return native(c), true
	case p.HasFact(c.Object):
		for _, imported := range p.imported(c.Object) {
			s = s.Join(imported)
		}
	}
	// With no body in sight, the type of the result has to do.
	if _, isFunc := c.Object.(*types.Func); s == (Summary{}) && c.Decl == nil && len(c.Targets) == 0 && (!isFunc || resolve.IsAbstract(c.Object)) {
		sig := c.Signature()
		if f := p.FamilyOfType(syntax.LastResult(sig)); f != nil {
			s.Does, s.Outputs.Results = roleByName(c), 1<<(sig.Results().Len()-1)-1
			s.addResult(Result{Origin: Origin{Kind: Code, FamilyID: f.ID, Inexact: true, Roles: s.Does}, Index: sig.Results().Len() - 1})
		}
	}
	return s, false
}

func roleByName(c *resolve.Callee) catalog.Role {
	if heuristic.Releases(c.Object.Name()) {
		return catalog.Release
	}
	return catalog.Work
}

// native returns the summary of a C function or a symbol.
func native(c *resolve.Callee) Summary {
	r := c.Report
	if c.Delivery == resolve.ByPointer {
		return Summary{Out: originOf(r.Returns), OutParam: param.Index(c.Shift - 1), OutRequired: true, Does: c.API.Role}
	}
	s := Summary{Out: originOf(r.Writes), OutRequired: slices.ContainsFunc(r.Writes, func(fn *catalog.Func) bool { return fn.HandleOnFailure })}
	if len(r.Writes) > 0 {
		s.OutParam = c.Param(r.Param)
		s.Results[0].Origin = Origin{Kind: Handle, FamilyID: s.Out.FamilyID}
	}
	if len(r.Returns) > 0 {
		s.Results[0] = Result{Origin: originOf(r.Returns), Field: r.Field}
		s.Results[0].Inexact = r.Inexact
	}
	switch {
	case r.OwnCodes:
		s.Results[0].Origin = s.Results[0].recoded()
	case c.Delivery == resolve.AsError:
		s.Results[0].Kind, s.Results[0].Inexact = Error, true
	case c.API != nil && c.API.FailsWithNull:
		s.Sign.Origin = Origin{Kind: Error, FamilyID: c.API.Family.ID, Roles: c.API.Role}
	case len(r.Tests) > 0:
		s.Sign.Origin = originOf(r.Tests).asError()
	}
	if s.Does = s.Out.Roles | s.Results[0].Roles; c.API != nil {
		s.Does |= c.API.Role
	}
	if s.Gives() {
		s.Outputs = nativeOutputs(c)
	}
	if c.API != nil && c.API.Role == catalog.NamesCode {
		s.Names, s.NamesOf = param.SetOf(c.Param(0)), c.API.Family.ID
	}
	return s
}

// declared returns the summary that //gpucheck:status gives.
func (p *Package) declared(c *resolve.Callee) Summary {
	s := Summary{Does: roleByName(c)}
	origin := Origin{Kind: Code, FamilyID: c.Declared.ID, Roles: s.Does}
	result, errcode := resolve.DeclaredStatus(c.Object, c.Declared)
	if errcode {
		s.Out, s.OutParam = origin, param.Index(c.Signature().Params().Len()-1)
		origin, result = Origin{Kind: Handle, FamilyID: c.Declared.ID}, 0
	} else {
		origin.Kind = max(Code, p.KindOf(c.Signature().Results().At(result).Type()))
	}
	s.addResult(Result{Origin: origin, Index: result})
	return s
}
