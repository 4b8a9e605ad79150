package catalog

import (
	"slices"
	"strings"
)

func (fn *Func) marked(mark string) bool {
	return slices.Contains(fn.Family.tables().marks[mark], plainName(fn.Name))
}

// Quiet reports whether it is normal to drop the function's status: it clears
// the stored error, or turns a code into a name.
func (fn *Func) Quiet() bool { return fn.marked("quiet") }

// HandleOnFailure reports whether the function can fail and still return a
// handle, so that a test of the handle does not stand in for the status.
func (fn *Func) HandleOnFailure() bool { return fn.marked("handle-on-failure") }

// FailsForSome reports whether it is routine for the function to fail on some
// turns of a loop.
func (fn *Func) FailsForSome() bool { return fn.marked("fails-for-some") }

// AllowedEverywhere reports whether a code is a normal result of all functions
// of its family, and not of particular ones.
func (c *Const) AllowedEverywhere() bool {
	return slices.ContainsFunc(c.Family.tables().allowed, func(a allowance) bool { return a.code == c.Name && a.funcs.String() == "." })
}

// Releases reports whether the function only releases something.
func (fn *Func) Releases() bool {
	for _, prefix := range fn.Family.tables().marks["not-release"] {
		if strings.HasPrefix(fn.Name, prefix) {
			return false
		}
	}
	return fn.marked("release") || NamesRelease(fn.Name)
}

// NamesRelease reports whether a function's name says that it releases something.
func NamesRelease(name string) bool {
	releases := false
	for _, word := range Words(name) {
		switch word {
		case "release", "free", "destroy", "shutdown", "shut", "unload", "unregister", "deregister", "close", "cleanup", "dispose":
			releases = true
		case "get", "add", "query", "node":
			if !releases {
				return slices.Contains(Words(name), "destroy")
			}
			return word == "node" && !slices.Contains(Words(name), "params")
		}
	}
	return releases
}

// Allowed returns the codes other than success that need not be failures of
// the function. Normal ones are ordinary answers, such as "not ready".
// Tolerated ones are failures that programs often live with.
func (fn *Func) Allowed() (normal, tolerated []string) {
	for _, a := range fn.Family.tables().allowed {
		switch {
		case !a.funcs.MatchString(fn.Name):
		case a.normal:
			normal = append(normal, a.code)
		default:
			tolerated = append(tolerated, a.code)
		}
	}
	return normal, tolerated
}
