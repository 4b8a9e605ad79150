package fix

import (
	"go/types"

	"github.com/gpucheck/gpucheck/internal/analysis/lifecycle"
	"github.com/gpucheck/gpucheck/internal/analysis/status"
	"github.com/gpucheck/gpucheck/internal/flow"
)

// This file plans a way out of a function. It decides nothing about what is safe: it
// mends the violations that lifecycle's Try reports, and tries again.

// An exit says how a function can be left at some place.
type exit struct {
	safe     bool
	releases []release // what has to be done first, in order

	// witness is a local variable by which deferred code tells a failure.
	witness *types.Var
	// by is the statement that leaves, if the exit gives no error.
	by string
	// edits declare a closure that its releases call. Other exits share them.
	edits []Edit
}

// exitAfter returns the bare exit by which a function is left if a call has failed.
func exitAfter(c *status.Call) lifecycle.Exit {
	x := lifecycle.Exit{At: c.At.LastOp(), Failed: c.Op.Stmt, EndsProgram: c.Func.IsMain()}
	if c.Use == status.Tested {
		x.Test = c.At
	}
	if value := c.Func.Result(c.Expr, c.Result); c.Derived && value.Call != nil && !value.Merged {
		// st := alloc(&p); err := convert(st)
		if made := c.Func.Graph.OpOf(value.Call); made != nil && made.Block.Func == c.Func.Flow {
			x.Failed = made.Stmt
		}
	}
	return x
}

// planExit works out how the function can return if a call has failed.
func (pl *planner) planExit(c *status.Call) exit {
	return pl.mendExit(pl.Lifecycle.Of(c.Func), exitAfter(c), c.At, nil)
}

// planPanic is planExit for a panic that ends the program.
func (pl *planner) planPanic(c *status.Call) exit {
	x := exitAfter(c)
	x.EndsProgram = true
	return pl.mendExit(pl.Lifecycle.Of(c.Func), x, c.At, nil)
}

// maxTries is enough to add the releases, then the waits that they need, and to see that pass.
const maxTries = 3

// mendExit adds to an exit, whose code will stand at a statement, until Try passes it.
// It starts with some releases.
func (pl *planner) mendExit(f *lifecycle.Func, bare lifecycle.Exit, at *flow.Stmt, releases []release) exit {
	x := exit{releases: releases}
	for range maxTries {
		x.releases = inOrder(x.releases)
		tried := bare
		tried.Witness = x.witness
		for _, r := range x.releases {
			if r.clears != nil {
				tried.Clears = append(tried.Clears, r.clears)
			} else {
				tried.First = append(tried.First, r.Closing)
			}
		}
		violations := f.Try(tried)
		if x.safe = len(violations) == 0; x.safe {
			x.releases = pl.withTeardown(f, at, x.releases)
			return x
		}
		for _, v := range violations {
			if !pl.mend(&x, f, at, v) {
				return exit{}
			}
		}
	}
	return exit{}
}

// mend adds to an exit what a violation calls for. It reports false if it cannot.
func (pl *planner) mend(x *exit, f *lifecycle.Func, at *flow.Stmt, v lifecycle.Violation) bool {
	var added []release
	switch v.Kind {
	case lifecycle.LeftOpen:
		added = pl.release(f, at, v)
	case lifecycle.SkipsClose:
		added = pl.repeatAll(f, at, []*flow.Op{v.At}, nil)
	case lifecycle.ClosedInFlight:
		if v.Cause != nil {
			added = pl.repeatAll(f, at, []*flow.Op{v.Cause}, nil)
		}
		for i := range added {
			added[i].isWait = true
		}
	case lifecycle.Dangles:
		added = pl.clear(at, v.Stale[0])
	case lifecycle.Unnoticed:
		isOnlyWitness := x.witness == nil || x.witness == v.Witness
		x.witness = v.Witness
		return isOnlyWitness && pl.spell.Lookup(at, v.Witness.Name()) == v.Witness
	default:
	}
	x.releases = append(x.releases, added...)
	return len(added) > 0
}
