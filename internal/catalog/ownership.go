package catalog

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// An Acquisition is a resource that a function hands out when it succeeds.
type Acquisition struct {
	Param   int  // through which it comes, or -1 for the result
	ByValue bool // the argument is the resource, as in a retain, and does not point to it
	Release *Func
}

// Writes reports whether a parameter is a pointer that the function may write
// through. That is assumed if the headers that the function came from are not at hand.
func (fn *Func) Writes(param int) bool {
	if fn.marked("reads") {
		return false
	}
	return fn.shapes == nil || param < len(fn.shapes) && fn.shapes[param][0] == '*'
}

// Acquires returns the resources that the function hands out.
func (fn *Func) Acquires() []Acquisition {
	var all []Acquisition
	t := fn.Family.tables()
	for _, p := range t.pairs {
		if p.funcs.MatchString(plainName(fn.Name)) && p.Param < fn.Params && !slices.ContainsFunc(all, func(a Acquisition) bool { return a.Param == p.Param }) {
			p.Release = t.funcs[p.release]
			all = append(all, p.Acquisition)
		}
	}
	if len(all) > 0 && all[0].Param >= 0 || !NamesAcquisition(fn.Name) {
		return slices.DeleteFunc(all, func(a Acquisition) bool { return a.Release == nil })
	}
	releasers := t.releasers()
	if release := releasers[fn.Result]; release != nil && fn.Report != ByResult {
		all = append(all, Acquisition{Param: -1, Release: release})
	}
	for i, shape := range fn.shapes {
		if handle, out := strings.CutPrefix(shape, "*"); out && releasers[handle] != nil && (handle == "cl_event" || !strings.HasPrefix(fn.Name, "clEnqueue")) {
			return append(all, Acquisition{Param: i, Release: releasers[handle]})
		}
		if release := t.funcs[strings.Replace(fn.Name, "Retain", "Release", 1)]; release != nil && release != fn && release.Released() == i {
			return append(all, Acquisition{Param: i, ByValue: true, Release: release})
		}
	}
	return all
}

// NamesAcquisition reports whether the name of an API's function says that it may
// hand out a resource.
func NamesAcquisition(name string) bool {
	words := Words(name)
	has := func(list ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(list, strings.TrimRight(word, "0123456789")) })
	}
	return !NamesRelease(name) && !has("add", "find", "get", "make") &&
		has("create", "alloc", "allocate", "malloc", "load", "instantiate", "link", "clone", "import", "init", "retain", "enqueue", "plan", "plan1d", "plan2d", "plan3d")
}

// Released returns the parameter whose resource the function releases, or -1. Of
// several handles, that is the one whose type the function is named after.
func (fn *Func) Released() int {
	if param, ok := fn.Family.tables().released[plainName(fn.Name)]; ok {
		return param
	}
	if fn.Role() != Release || fn.Params == 0 {
		return -1
	}
	best, longest := 0, 0
	for i, shape := range fn.shapes {
		noun := strings.TrimSuffix(fn.Family.Core(strings.TrimSuffix(strings.Trim(shape, "*"), "_t")), "handle")
		if len(noun) > longest && len(noun) > 1 && strings.Contains(Fold(fn.Name), noun) {
			best, longest = i, len(noun)
		}
	}
	return best
}

// Takes returns the type that a function releases: "hipStream_t", "*hiprtcProgram"
// for a pointer to one, "*" for any other pointer, and "-" if it is unknown.
func (fn *Func) Takes() string {
	if i := fn.Released(); 0 <= i && i < len(fn.shapes) {
		return fn.shapes[i]
	}
	return "-"
}

// A pair is a line "acquire REGEXP WHERE RELEASE" of a family's file.
type pair struct {
	Acquisition
	funcs   *regexp.Regexp
	release string
}

func parsePair(funcs, rest string) pair {
	where, release, _ := strings.Cut(rest, " ")
	p := pair{Acquisition{Param: -1}, regexp.MustCompile(funcs), release}
	if param, err := strconv.Atoi(strings.TrimPrefix(where, "*")); err == nil {
		p.Param, p.ByValue = param, where[0] != '*'
	}
	return p
}

// findReleasers returns the usual way to release each type of handle.
func (t *tables) findReleasers() map[string]*Func {
	rank := func(fn *Func) int {
		return slices.IndexFunc([]string{"destroy", "release", "unload", "free", ""}, func(word string) bool {
			return word == "" || slices.Contains(Words(fn.Name), word)
		})
	}
	releasers := map[string]*Func{}
	for _, fn := range slices.SortedFunc(maps.Values(t.funcs), func(a, b *Func) int { return strings.Compare(a.Name, b.Name) }) {
		if !NamesRelease(fn.Name) {
			continue
		}
		// Memory has many ways to be freed, which the family's file lists.
		if i := fn.Released(); i >= 0 && i < len(fn.shapes) && len(fn.shapes[i]) > 1 && !strings.Contains(Fold(fn.shapes[i]), "deviceptr") {
			handle := strings.TrimPrefix(fn.shapes[i], "*")
			if old := releasers[handle]; old == nil || cmp.Or(rank(fn)-rank(old), fn.Params-old.Params, len(fn.Name)-len(old.Name)) < 0 {
				releasers[handle] = fn
			}
		}
	}
	return releasers
}
