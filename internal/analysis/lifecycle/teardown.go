package lifecycle

import (
	"go/types"
	"slices"

	"github.com/gpucheck/gpucheck/internal/base/param"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/flow"
)

// TeardownOf returns the method by which the function's callers release some fields of its receiver
// after a success, and only then. It must do nothing else, so that an exit can call it in their place.
// It returns nil if there is none.
func (f *Func) TeardownOf(fields []*flow.Loc) *types.Func {
	var paths []string
	for _, field := range fields {
		i, isInParam := f.paramOf(placeOf(field))
		if !isInParam || i != param.Receiver || f.callersOf(field) != abandon {
			return nil
		}
		paths = append(paths, placeOf(field).path)
	}
	for _, call := range f.Calls() {
		for _, m := range f.p.Of(f.p.FuncAt(call.Stmt)).closeMoves {
			callee := f.p.Callee(m.call.AsCall())
			if callee == nil || f.p.FuncOf(callee) == nil {
				continue
			}
			method, _ := callee.Object.(*types.Func)
			isSibling := method != nil && method.Signature().Params().Len() == 0 && syntax.Receiver(method) == syntax.Receiver(f.Self().Object.(*types.Func))
			if isSibling && f.p.Of(f.p.FuncOf(callee)).closesExactly(paths) {
				return method
			}
		}
	}
	return nil
}

// closesExactly reports whether all that a method does is to close what is at some paths in its receiver.
func (f *Func) closesExactly(paths []string) bool {
	var closed []string
	for _, m := range f.closeMoves {
		if i, isInParam := f.paramOf(m.from); !isInParam || i != param.Receiver {
			return false
		}
		closed = append(closed, m.from.path)
	}
	return f.onlyCloses() && slices.Equal(slices.Sorted(slices.Values(closed)), slices.Sorted(slices.Values(paths)))
}
