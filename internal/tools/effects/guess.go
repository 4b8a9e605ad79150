package effects

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/base/param"
	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/code/heuristic"
)

// This file guesses, from names and types, what no hand-written line says.

func (w *writer) guess() {
	for _, fn := range w.funcs {
		if fn.role == "" {
			fn.role = fn.guessRole()
		}
	}
	releases := w.usualReleases()
	for _, fn := range w.funcs {
		w.guessOpen(fn, releases)
		w.guessLastError(fn)
		if fn.Report == catalog.Nothing && fn.Result == "*" && NamesOpening(fn.name) {
			fn.traits = append(fn.traits, "fails-with-null")
		}
	}
	opened := w.openedProtocols()
	for _, fn := range w.funcs {
		if fn.role != "release" || fn.Params == 0 || fn.find(catalog.Close) != nil {
			continue
		}
		// A second way to release a type of handle closes what the usual one does.
		protocol, i := fn.name, fn.released()
		if usual := releases[strings.TrimPrefix(fn.shape(i), "*")]; usual != nil && !opened[protocol] {
			protocol = usual.name
		}
		w.add(fn, protocol, catalog.Event{Verb: catalog.Close, Operand: catalog.Argument(param.Index(i))})
	}
}

func (fn *function) guessRole() string {
	if hasWord(fn.name, "peek") {
		return "peek"
	}
	for name, role := range catalog.Roles {
		if role == heuristic.Role(fn.name) {
			return name
		}
	}
	return ""
}

func hasWord(name string, words ...string) bool {
	return slices.ContainsFunc(catalog.Words(name), func(word string) bool {
		return slices.Contains(words, strings.TrimRight(word, "0123456789"))
	})
}

// NamesOpening reports whether a function's name says that it may hand out a resource.
func NamesOpening(name string) bool {
	makes := hasWord(name, "create", "alloc", "allocate", "malloc", "load", "instantiate", "link", "clone", "import", "init", "retain",
		"plan", "plan1d", "plan2d", "plan3d")
	return makes && !heuristic.Releases(name) && !hasWord(name, "add", "find", "get", "make")
}

func (fn *function) find(verb catalog.Verb) *catalog.Event {
	if i := slices.IndexFunc(fn.events, func(e catalog.Event) bool { return e.Verb == verb }); i >= 0 {
		return &fn.events[i]
	}
	return nil
}

func (w *writer) openedProtocols() map[string]bool {
	opened := map[string]bool{}
	for _, fn := range w.funcs {
		for _, e := range fn.events {
			opened[e.Protocol.Name] = opened[e.Protocol.Name] || e.OpensObject()
		}
	}
	return opened
}

// released returns the parameter that a release closes. Of several handles, that is
// the one whose type it is named after.
func (fn *function) released() int {
	if e := fn.find(catalog.Close); e != nil {
		return int(e.Operand.Param)
	}
	best, longest := 0, 1
	for i, shape := range fn.Shapes {
		noun := strings.TrimSuffix(fn.Family.Core(strings.TrimSuffix(strings.Trim(shape, "*"), "_t")), "handle")
		if len(noun) > longest && strings.Contains(catalog.Fold(fn.name), noun) {
			best, longest = i, len(noun)
		}
	}
	return best
}

// usualReleases returns the usual way to release each type of handle.
func (w *writer) usualReleases() map[string]*function {
	rank := func(fn *function) int {
		return slices.IndexFunc([]string{"destroy", "release", "unload", "free", ""}, func(word string) bool {
			return word == "" || hasWord(fn.name, word)
		})
	}
	releases := map[string]*function{}
	for _, fn := range w.funcs {
		handle := strings.TrimPrefix(fn.shape(fn.released()), "*")
		// Memory has many ways to be freed, which the family's file lists.
		isMemory := len(handle) <= 1 || strings.Contains(catalog.Fold(handle), "deviceptr")
		if fn.role != "release" || isMemory {
			continue
		}
		if old := releases[handle]; old == nil || cmp.Or(rank(fn)-rank(old), fn.Params-old.Params, len(fn.Name)-len(old.Name)) < 0 {
			releases[handle] = fn
		}
	}
	return releases
}

// guessOpen looks for a handle that a function returns, writes or retains.
func (w *writer) guessOpen(fn *function, releases map[string]*function) {
	if fn.opensNothing || !NamesOpening(fn.name) || slices.ContainsFunc(fn.events, catalog.Event.OpensObject) {
		return
	}
	open := func(release string, way catalog.Way, i int) {
		w.add(fn, release, catalog.Event{Verb: catalog.Open, Operand: catalog.Operand{Way: way, Param: param.Index(i)}})
	}
	if release := releases[fn.Result]; release != nil && fn.Report != catalog.ByResult {
		open(release.name, catalog.AsResult, 0)
		return
	}
	for i, shape := range fn.Shapes {
		if handle, isOutput := strings.CutPrefix(shape, "*"); isOutput && releases[handle] != nil {
			open(releases[handle].name, catalog.Through, i)
			return
		}
	}
	if twin := catalog.LookupFunc(strings.Replace(fn.name, "Retain", "Release", 1)); twin != nil && hasWord(fn.name, "retain") {
		open(twin.Name, catalog.AsArgument, newFunction(twin).released())
	}
}

// guessLastError adds that a launch may leave its failure in the last error, or that
// a function reads that.
func (w *writer) guessLastError(fn *function) {
	usesDevice := slices.ContainsFunc(fn.events, func(e catalog.Event) bool {
		return e.Verb == catalog.Use && e.Protocol.Kind == catalog.Device
	})
	switch {
	case fn.role == "clears-error" || fn.role == "peek":
		w.add(fn, string(catalog.LastError), catalog.Event{Verb: catalog.Use})
	case usesDevice && hasWord(fn.name, "launch"):
		w.add(fn, string(catalog.LastError), catalog.Event{Verb: catalog.Open})
	}
}
