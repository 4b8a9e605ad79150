package catalog

import (
	"slices"
	"strings"
)

func (fn *Func) marked(mark string) bool {
	return slices.Contains(fn.Family.tables().marks[mark], plainName(fn.Name))
}

// A Role says what a function is for. Roles can be joined into a set.
type Role uint16

// The roles.
const (
	Work      Role = 1 << iota // anything else
	Query                      // it only tells something
	Wait                       // it waits for work, or chooses the device to wait on
	Release                    // it releases something
	LastError                  // it returns the thread's last error, and clears it
	NamesCode                  // it turns the code in its first parameter into text

	Init     // it starts the library, which a release without operands shuts down
	Build    // it compiles a program
	BuildLog // it fetches what the compiler has said
	Peek     // it returns the thread's last error, and leaves it
)

// Queries holds the roles of the functions that only tell something.
const Queries = Query | BuildLog | Peek

// Role returns what the function is for.
func (fn *Func) Role() Role {
	words := Words(plainName(fn.Name))
	has := func(list ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(list, word) })
	}
	switch {
	case fn.marked("names-code"):
		return NamesCode
	case fn.marked("last-error"):
		return LastError
	case fn.marked("build"):
		return Build
	case fn.marked("build-log"):
		return BuildLog
	case fn.marked("init"):
		return Init
	case fn.releases():
		return Release
	case fn.marked("wait") || has("synchronize", "sync"):
		return Wait
	case has("peek"):
		return Peek
	case has("get", "query", "enumerate"):
		return Query
	}
	return Work
}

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

func (fn *Func) releases() bool {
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
		case "release", "free", "destroy", "shutdown", "shut", "unload", "unregister", "deregister", "close", "cleanup", "dispose", "unmap":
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
		case !a.matches(fn.Name):
		case a.normal:
			normal = append(normal, a.code)
		default:
			tolerated = append(tolerated, a.code)
		}
	}
	return normal, tolerated
}

// FailsWithNull reports whether the function has no status, and tells of a failure
// only by the null pointer that it returns in place of memory.
func (fn *Func) FailsWithNull() bool {
	return fn.Report == Nothing && fn.Result == "*" && NamesAcquisition(fn.Name)
}
