package fix

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/gpucheck/gpucheck/internal/analysis/status"
	"github.com/gpucheck/gpucheck/internal/code/resolve"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/flow"
)

// This file finds the function through which code sends its GPU errors on their way to the
// caller, who may count on what it makes of them:
//
//	if err != nil { return mapErr(err) }

// mapped returns an error as the code around the site would return it.
func (s *site) mapped(err string) string {
	own := s.mappingOf(s.Func)
	mappers := own.mappers
	if len(mappers) == 0 && !own.returnsAsItIs {
		mappers = s.mappersOfFile()
	}
	for _, fn := range mappers {
		if name := s.spell.Object(s.At, fn); name != "" && !s.leadsHere(fn) {
			return name + "(" + err + ")"
		}
	}
	return err
}

// mappersOfFile returns the mappers that more of the file's functions use than return a GPU error without one.
func (s *site) mappersOfFile() []*types.Func {
	all, isKnown := s.mappers[s.file]
	if isKnown {
		return all
	}
	users, without := map[*types.Func]int{}, 0
	for _, fn := range s.Funcs {
		if fn.File != s.file {
			continue
		}
		m := s.mappingOf(fn)
		if len(m.mappers) == 0 && m.returnsAsItIs {
			without++
		}
		for _, mapper := range m.mappers {
			if users[mapper]++; users[mapper] == 1 {
				all = append(all, mapper)
			}
		}
	}
	s.mappers[s.file] = slices.DeleteFunc(all, func(fn *types.Func) bool { return users[fn] <= without })
	return s.mappers[s.file]
}

// A mapping is what a function does with the GPU errors that it returns.
type mapping struct {
	mappers       []*types.Func // that it gives them to
	returnsAsItIs bool          // at least one of them
}

func (pl *planner) mappingOf(fn *status.Func) *mapping {
	m := pl.mappings[fn]
	if m != nil {
		return m
	}
	m = &mapping{}
	pl.mappings[fn] = m
	isGPUError := func(e ast.Expr) bool { return syntax.IsError(pl.TypeOf(e)) && fn.Value(e).Kind == status.Error }
	for op := range fn.Ops() {
		switch n := op.Node.(type) {
		case *ast.CallExpr:
			if len(n.Args) != 1 || !isGPUError(n.Args[0]) {
				continue
			}
			if mapper := pl.mapperBehind(n); mapper != nil && !slices.Contains(m.mappers, mapper) {
				m.mappers = append(m.mappers, mapper)
			}
		case *ast.ReturnStmt:
			if len(n.Results) > 0 {
				last := n.Results[len(n.Results)-1]
				isVariable := fn.Graph.LocOf(last) != nil && isGPUError(last)
				m.returnsAsItIs = m.returnsAsItIs || isVariable && !pl.isMapped(fn, last)
			}
		}
	}
	return m
}

// mapperBehind returns the mapper that a call is of. A function that lets some errors pass is none, but may use one for the rest.
func (pl *planner) mapperBehind(call *ast.CallExpr) *types.Func {
	callee := pl.Callee(call)
	if callee == nil || !syntax.IsError(pl.TypeOf(call)) {
		return nil
	}
	for _, c := range append([]*resolve.Callee{callee}, callee.DependsOn()...) {
		if fn, _ := c.Object.(*types.Func); pl.isMapper(fn) {
			return fn
		}
	}
	return nil
}

// isMapped reports whether a variable is given what a function makes of another error.
func (pl *planner) isMapped(fn *status.Func, variable ast.Expr) bool {
	return slices.ContainsFunc(fn.Graph.LocOf(variable).Ops, func(op *flow.Op) bool {
		call, isCall := op.From.(*ast.CallExpr)
		return isCall && len(call.Args) == 1 && syntax.IsError(pl.TypeOf(call.Args[0]))
	})
}

// isMapper reports whether a function, which may be nil, is a func(error) error that never makes nil of a failure.
func (pl *planner) isMapper(fn *types.Func) bool {
	if fn == nil || fn.Signature().Recv() != nil || !takesOnly(fn, syntax.ErrorType) || fn.Signature().Results().Len() != 1 {
		return false
	}
	return syntax.IsError(syntax.LastResult(fn.Signature())) && pl.SummaryOf(pl.CalleeOf(fn)).Proof.OnFailure(nil) == status.Rejects
}
