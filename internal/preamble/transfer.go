package preamble

import (
	"slices"

	"github.com/gpucheck/gpucheck/internal/base/param"
	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/csyntax"
)

// A Transfer says what a C function does with resources, by the indices of its own
// parameters. It holds only what is plain to see: of a parameter that is in none of its
// lists, nothing is known.
type Transfer struct {
	Acquires []Acquisition
	Releases []Release
	Borrows  []int // it only uses these
	Reads    []int // it does not write through these

	works bool // it does more than release and wait

	// HasOwnWays is set if it does more than pass on one GPU call, or has other definitions.
	// The API's release may then be the wrong one for what it acquires.
	HasOwnWays bool
}

// An Acquisition is a resource that a function hands out when it succeeds.
type Acquisition struct {
	Param   int  // through which it comes, or -1 for the result
	ByValue bool // the argument is the resource, as in a retain, and does not point to it
	Release *catalog.Func
}

// A Release is a parameter that a function releases.
type Release struct {
	Param int
	By    *catalog.Func
}

// TransferOf returns the Transfer of a function of the catalogue.
func TransferOf(fn *catalog.Func) Transfer {
	t := Transfer{works: fn.Role&^(catalog.Release|catalog.Wait|catalog.NamesCode) != 0}
	var kept param.Set
	for _, e := range fn.Events {
		release := catalog.LookupFunc(e.Protocol.Name)
		switch {
		case e.Verb == catalog.Escape:
			kept |= param.SetOf(e.Operand.Param)
		case e.Verb == catalog.Open && e.Operand.Way == catalog.AsResult && release != nil:
			t.Acquires = append(t.Acquires, Acquisition{Param: -1, Release: release})
		case e.Verb == catalog.Open && release != nil:
			t.Acquires = append(t.Acquires, Acquisition{int(e.Operand.Param), e.Operand.Way == catalog.AsArgument, release})
		case e.Verb == catalog.Close && fn.Role == catalog.Release:
			t.Releases = []Release{{int(e.Operand.Param), fn}}
		}
	}
	for i := range fn.Params {
		if !kept.Has(param.Index(i)) {
			t.Borrows = append(t.Borrows, i)
		}
		if !fn.Writes.Has(param.Index(i)) {
			t.Reads = append(t.Reads, i)
		}
	}
	return t
}

// Transfer returns what one of the package's C functions does with resources.
func (c *C) Transfer(name string) Transfer { return c.transfer(name, nil) }

// transfer is Transfer for a function that some others are calling.
func (c *C) transfer(name string, callers []string) Transfer {
	const maxDepth = 4
	if !c.Defines(name) || slices.Contains(callers, name) || len(callers) > maxDepth {
		return Transfer{}
	}
	r := transferReader{shimReader: c.reader(c.real(c.decls.Funcs[name]))}
	r.findCalls(append(callers, name))
	t := Transfer{HasOwnWays: len(c.decls.Funcs[name].Others) > 0 || r.hasOwnWays()}
	for _, call := range r.apiCalls {
		t.works, t.HasOwnWays = t.works || call.works, t.HasOwnWays || call.HasOwnWays
		for _, release := range call.Releases {
			if param := r.paramIn(call.argument(release.Param)); param >= 0 {
				t.Releases = append(t.Releases, Release{param, release.By})
			}
		}
		for _, a := range call.Acquires {
			if out, ok := r.wayOut(call, a); ok && r.isOnlySource(call, out) {
				t.Acquires = append(t.Acquires, out)
			}
		}
	}
	for i, param := range r.fn.Params {
		uses := r.usesOf(param)
		isReleased := slices.ContainsFunc(t.Releases, func(release Release) bool { return release.Param == i })
		if !slices.ContainsFunc(uses, r.mayKeep) && (!isReleased || !t.works) {
			t.Borrows = append(t.Borrows, i)
		}
		if r.fn.Types[i].Const || !slices.ContainsFunc(uses, r.mayWrite) {
			t.Reads = append(t.Reads, i)
		}
	}
	if t.works {
		// It takes the resource over, but is no release that a fix could repeat elsewhere.
		t.Releases = nil
	}
	return t
}

// A transferReader follows resources through one C function, with no regard to branches.
type transferReader struct {
	*shimReader
	apiCalls []apiCall
}

// An apiCall is a call of a GPU function, or of another shim.
type apiCall struct {
	Transfer
	name, end int // the indices of the callee's name and of the last parenthesis
	args      [][]string
}

func (c apiCall) argument(i int) []string {
	if i < 0 || i >= len(c.args) {
		return nil
	}
	return c.args[i]
}

// argumentAt returns which argument has the token with an index.
func (c apiCall) argumentAt(token int) int {
	end := c.name + 1
	for i, arg := range c.args {
		if end += len(arg) + 1; token < end {
			return i
		}
	}
	return -1
}

func (r *transferReader) findCalls(callers []string) {
	for open := 1; open < len(r.toks); open++ {
		name := r.toks[open-1]
		if r.toks[open] != "(" || !csyntax.IsIdent(name) {
			continue
		}
		end := csyntax.Closing(r.toks, open)
		call := apiCall{name: open - 1, end: end, args: csyntax.Split(r.toks[open+1 : end])}
		if api := r.api(name); r.Defines(name) {
			call.Transfer = r.transfer(name, callers)
		} else if api != nil && api.Params == len(call.args) {
			call.Transfer = TransferOf(api)
		} else {
			continue
		}
		r.apiCalls = append(r.apiCalls, call)
	}
}

// usesOf returns the indices at which the body names a variable.
func (r *transferReader) usesOf(variable string) []int {
	var uses []int
	for i, tok := range r.toks {
		if tok == variable && r.at(i-1) != "." && r.at(i-1) != "->" {
			uses = append(uses, i)
		}
	}
	return uses
}

func (r *transferReader) at(i int) string {
	if i < 0 || i >= len(r.toks) {
		return ""
	}
	return r.toks[i]
}

// passedAs returns the call of which a use is a whole argument, and which one, or -1.
func (r *transferReader) passedAs(use int) (apiCall, int) {
	for _, call := range slices.Backward(r.apiCalls) {
		if i := call.argumentAt(use); call.name < use && use < call.end && operand(call.argument(i)) == r.toks[use] {
			return call, i
		}
	}
	return apiCall{}, -1
}

// isTest reports whether a use only compares its variable.
func (r *transferReader) isTest(use int) bool {
	comparisons := []string{"==", "!=", "!", "&&", "||"}
	isCondition := r.at(use-2) == "if" && r.at(use+1) == ")"
	return isCondition || slices.Contains(comparisons, r.at(use-1)) || slices.Contains(comparisons, r.at(use+1))
}

// mayKeep reports whether a use may put its variable's value where the caller cannot see it.
func (r *transferReader) mayKeep(use int) bool {
	if call, i := r.passedAs(use); i >= 0 {
		return !slices.Contains(call.Borrows, i)
	}
	isDeclared := r.at(use+1) == ";" && r.at(use-1) != "return" && r.startsDeclaration(use)
	return !r.isTest(use) && r.at(use+1) != "=" && !isDeclared
}

// startsDeclaration reports whether only words and stars stand before a use in its statement.
func (r *transferReader) startsDeclaration(use int) bool {
	return slices.Contains([]string{"", ";", "{", "}"}, r.at(r.startOfType(use)-1))
}

// startOfType returns where the words and stars before a use start.
func (r *transferReader) startOfType(use int) int {
	for r.at(use-1) == "*" || csyntax.IsIdent(r.at(use-1)) {
		use--
	}
	return use
}

// mayWrite reports whether a use may write through its variable.
func (r *transferReader) mayWrite(use int) bool {
	if call, i := r.passedAs(use); i >= 0 {
		return !slices.Contains(call.Reads, i)
	}
	return !r.isTest(use)
}

// operand returns v if an expression is v, &v or *v under any casts, and otherwise "".
func operand(toks []string) string {
	toks = withoutCasts(toks)
	if len(toks) == 2 && (toks[0] == "&" || toks[0] == "*") {
		toks = toks[1:]
	}
	if len(toks) != 1 {
		return ""
	}
	return toks[0]
}

func withoutCasts(toks []string) []string {
	for len(toks) > 0 && toks[0] == "(" {
		end := csyntax.Closing(toks, 0)
		if end >= len(toks)-1 {
			toks = toks[1:min(end, len(toks))]
		} else {
			toks = toks[end+1:]
		}
	}
	return toks
}

// paramIn returns the parameter that an expression is, under any casts, or -1.
func (r *transferReader) paramIn(toks []string) int {
	if toks = withoutCasts(toks); len(toks) != 1 {
		return -1
	}
	return slices.Index(r.fn.Params, toks[0])
}
