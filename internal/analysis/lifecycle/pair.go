package lifecycle

import (
	"go/types"
	"slices"

	"github.com/gpucheck/gpucheck/internal/base/param"
	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/code/resolve"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
)

// This file makes events of the project file's pairs. The two signatures tell where the resource is.

// readPairs finds the event of each function that is in a pair, by its full name.
func (p *Package) readPairs() {
	p.paired = map[string]Event{}
	for _, pair := range p.Project.Pairs {
		opener, closer := p.CalleeOf(p.Named(pair.Open)), p.CalleeOf(p.Named(pair.Close))
		if opener == nil || closer == nil {
			continue // this package cannot call both
		}
		opens, closes := p.eventsOfPair(opener, closer)
		// What has two ways to be opened, or to be closed, is still one sort of resource.
		for _, name := range []string{pair.Open.Text, pair.Close.Text} {
			if earlier, isPaired := p.paired[name]; isPaired {
				opens.Protocol, closes.Protocol = earlier.Protocol, earlier.Protocol
			}
		}
		p.paired[pair.Open.Text], p.paired[pair.Close.Text] = Event{Event: opens}, Event{Event: closes}
	}
}

// eventsOfPair takes the resource for an object if the first function hands out what the
// second takes. Otherwise it is a bracket, as in d.Acquire() and d.Release().
func (p *Package) eventsOfPair(opener, closer *resolve.Callee) (opens, closes catalog.Event) {
	opens.Verb, closes.Verb = catalog.Open, catalog.Close
	for _, taken := range receiverLast(closer.Signature()) {
		t := syntax.Param(closer.Signature(), taken).Type()
		if isVariadic(closer, taken) {
			t = t.(*types.Slice).Elem()
		}
		if operand, isHandedOut := p.handsOut(opener.Signature(), t); isHandedOut {
			opens.Protocol = catalog.Protocol{Name: resolve.FullName(closer.Object), Kind: catalog.Object, Final: true}
			opens.Operand, closes.Operand, closes.Protocol = operand, catalog.Argument(taken), opens.Protocol
			return opens, closes
		}
	}
	opens.Protocol = catalog.Protocol{Name: opener.Object.Name(), Kind: catalog.Bracket}
	closes.Protocol = opens.Protocol
	for _, taken := range receiverLast(closer.Signature()) {
		for _, given := range receiverLast(opener.Signature()) {
			if types.Identical(syntax.Param(opener.Signature(), given).Type(), syntax.Param(closer.Signature(), taken).Type()) {
				opens.Operand, closes.Operand = catalog.Argument(given), catalog.Argument(taken)
				return opens, closes
			}
		}
	}
	return opens, closes
}

func isVariadic(c *resolve.Callee, i param.Index) bool {
	return c.Signature().Variadic() && int(i) == c.Signature().Params().Len()-1
}

// receiverLast returns the parameters that may hold a resource: a pool's Put takes its argument, and not the pool.
func receiverLast(sig *types.Signature) []param.Index {
	var all []param.Index
	for i := range sig.Params().Len() {
		if sig.Params().At(i).Type().String() != "context.Context" {
			all = append(all, param.Index(i))
		}
	}
	if sig.Recv() != nil {
		all = append(all, param.Receiver)
	}
	return all
}

// handsOut returns where a function puts a new value that can be passed for a type.
func (p *Package) handsOut(sig *types.Signature, taken types.Type) (_ catalog.Operand, ok bool) {
	for i := range sig.Results().Len() {
		t := sig.Results().At(i).Type()
		switch isVerdict := syntax.IsError(t) || p.Taught(t) != nil; {
		case isVerdict || !canBePassed(t, taken):
		case fillsReceiver(sig, t):
			return catalog.Operand{Way: catalog.Through, Param: param.Receiver}, true
		default:
			return catalog.Operand{Way: catalog.AsResult, Result: i}, true
		}
	}
	for i := range sig.Params().Len() {
		if pointer, isPointer := sig.Params().At(i).Type().(*types.Pointer); isPointer && types.Identical(pointer.Elem(), taken) {
			return catalog.Operand{Way: catalog.Through, Param: param.Index(i)}, true
		}
	}
	return catalog.Operand{}, false
}

// canBePassed reports whether a value, or its address, is what a parameter takes. Generic types count by their names.
func canBePassed(value, taken types.Type) bool {
	if named := namedIn(value); named != nil && named == namedIn(taken) {
		return true
	}
	return isMadeOfTypeParam(value) && (isMadeOfTypeParam(taken) || types.IsInterface(taken)) || syntax.Known(value) && types.AssignableTo(value, taken)
}

// isMadeOfTypeParam reports whether a type is T, *T, []T or the like, for a type parameter T.
func isMadeOfTypeParam(t types.Type) bool {
	if container, hasElements := t.(interface{ Elem() types.Type }); hasElements {
		return isMadeOfTypeParam(container.Elem())
	}
	_, isTypeParam := t.(*types.TypeParam)
	return isTypeParam
}

// namedIn returns the name of T, given T or *T, or nil.
func namedIn(t types.Type) *types.TypeName {
	if pointer, isPointer := types.Unalias(t).(*types.Pointer); isPointer {
		t = pointer.Elem()
	}
	if named, isNamed := types.Unalias(t).(*types.Named); isNamed {
		return named.Obj()
	}
	return nil
}

// fillsReceiver reports whether a result is a copy of what the receiver points to:
//
//	func (s *Slice) Malloc(n int) (Slice, error)
func fillsReceiver(sig *types.Signature, result types.Type) bool {
	if sig.Recv() == nil {
		return false
	}
	pointer, isPointer := sig.Recv().Type().(*types.Pointer)
	return isPointer && types.Identical(pointer.Elem(), result)
}

// withPair puts the event that the project file gives a callee in the place of what its code does with objects.
func (p *Package) withPair(c *resolve.Callee, s Summary) Summary {
	if len(p.paired) == 0 {
		return s
	}
	e, isPaired := p.paired[resolve.FullName(c.Object)]
	if !isPaired {
		return s
	}
	isReplaced := func(old Event) bool { return old.Protocol.IsObject() || old.Protocol == e.Protocol }
	s.Events = append(slices.DeleteFunc(slices.Clone(s.Events), isReplaced), e)
	s.Works = e.Verb == catalog.Open
	holder := param.SetOf(e.Operand.Param)
	switch {
	case !e.Protocol.IsObject():
		s.Borrows = param.Every
	case e.Verb == catalog.Close && isVariadic(c, e.Operand.Param):
		s.Borrows, s.Wraps = 0, 0 // the event is for the first of them, and the others escape
	case e.Verb == catalog.Close:
		s.Borrows, s.Wraps = param.Every&^holder, 0
		s.Touches = []Touch{{Param: e.Operand.Param, Effect: Effect{Ends: e.Protocol.Name}}}
		if syntax.Is[*types.Pointer](syntax.Param(c.Signature(), e.Operand.Param).Type()) {
			s.Touches[0].Stars = 1
		}
	case e.Operand.Way == catalog.Through:
		s.Borrows, s.Wraps = s.Borrows&^holder, s.Wraps|holder
	}
	return s
}
