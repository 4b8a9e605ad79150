package harm_test

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
)

// This file judges the runs of a sample. The first has no failure; in run n, call n fails.

// A run is what a function has done when one of its GPU calls failed, or none.
type run struct {
	Trace   []string // the GPU calls
	Held    []string // the objects and brackets that are open in the end
	Misuses []string
	Undone  []string // Go's state that is not put back
	Signals string   // the signals that have been given

	Result, Log string
	Crash       string // a panic or a deadlock
	Output      []int
	Code        int  // of the call that has failed
	Parked      int  // how many goroutines were blocked with their thread locked
	Invalid     bool // the function has had earlierError in hand
}

// earlierError is the text of the error that has nothing to do with the GPU.
const earlierError = "invalid input"

// A harm is something wrong with a sample.
type harm struct {
	kind   string // the same for all samples, so that it can be counted
	detail string
}

func (r run) String() string {
	return fmt.Sprintf("result=%q log=%q crash=%q held=%q misuses=%q undone=%q %s output=%v parked=%d\n\t\t%s",
		r.Result, r.Log, r.Crash, r.Held, r.Misuses, r.Undone, r.Signals, r.Output, r.Parked, strings.Join(r.Trace, " "))
}

// names reports whether a text has the code of the failure.
func (r run) names(text string) bool { return strings.Contains(text, fmt.Sprintf("(%d)", r.Code)) }

func (r run) returnsFailure() bool { return r.names(r.Result) }

func (r run) logsFailure() bool { return r.names(r.Log) }

// spotless returns a run that leaves nothing behind, and gives the signals that r gives.
func (r run) spotless() run { return run{Signals: r.Signals} }

// callName returns the GPU function of an entry in a trace.
func callName(entry string) string {
	name, _, _ := strings.Cut(entry, "(")
	return name
}

// release matches the calls whose failure may be logged anywhere.
var release = regexp.MustCompile(`Free|Destroy|Release|EndCapture|PopCurrent|SetUserEventStatus|SetDeviceBack`)

// fallback is the call whose failure the generated functions live with.
const fallback = "hipGetDeviceCount"

// judgeGenerator returns what is wrong with a sample before any fix, if anything is.
func judgeGenerator(s sample, runs []run) (harm, bool) {
	if !s.faultless {
		runs = runs[:1]
	}
	for n, r := range runs {
		kind := damage(runs[0].spotless(), r)
		if r.Crash != "" {
			kind = "crashes"
		}
		if kind != "" {
			return harm{"the generator is wrong: its function " + kind, fmt.Sprintf("in run %d\n\t%v", n, r)}, true
		}
	}
	return harm{}, false
}

// judgeFix returns the harms that the fixes have done to a sample, one of each kind.
// stands tells whether the sample still has a finding.
func judgeFix(s sample, before, after []run, stands bool) (harms []harm) {
	add := func(kind, when string, n int) {
		if kind != "" && !slices.ContainsFunc(harms, func(h harm) bool { return h.kind == kind }) {
			harms = append(harms, harm{kind, fmt.Sprintf("when %s fails\n\tbefore: %v\n\tafter:  %v", when, before[n], after[n])})
		}
	}
	if after[0].Parked > before[0].Parked {
		add("blocks goroutines with their threads locked", "nothing", 0)
	}
	clean := after[0]
	clean.Parked = before[0].Parked
	if !reflect.DeepEqual(before[0], clean) {
		add("behaves differently when nothing fails", "nothing", 0)
		return harms
	}
	for i, entry := range clean.Trace {
		n, call := i+1, callName(entry)
		kind := worsening(call, clean, before[n], after[n])
		if kind == "" && !stands {
			kind = silence(s, call, after[n])
		}
		add(kind, fmt.Sprintf("call %d, %s,", n, call), n)
	}
	return harms
}

// worsening tells how the failure of a call has become worse, or returns "".
func worsening(call string, clean, old, now run) string {
	losesEarlier := now.Invalid && strings.Contains(old.Result, earlierError) && !strings.Contains(now.Result, earlierError)
	sameCourse := old.Result == now.Result && slices.Equal(old.Output, now.Output) && slices.Equal(old.Trace, now.Trace)
	switch {
	case now.Crash != "" && old.Crash != "":
		return ""
	case now.Crash == "deadlock":
		return "deadlocks"
	case now.Crash != "":
		return "panics"
	case old.Crash != "": // what a crash has left behind is no excuse
		return damage(clean.spotless(), now)
	case call == fallback && !sameCourse:
		return "gives up its fallback"
	case losesEarlier:
		return "loses an earlier error"
	default:
		return damage(old, now)
	}
}

// damage tells what a run leaves behind that an older one did not, or returns "".
func damage(old, now run) string {
	if held := firstNew(old.Held, now.Held); held != "" {
		return "holds " + held
	}
	if misuse := firstNew(old.Misuses, now.Misuses); misuse != "" {
		return "makes " + misuse
	}
	if undone := firstNew(old.Undone, now.Undone); undone != "" {
		return "leaves " + undone
	}
	if now.Signals != old.Signals {
		return "skips or repeats a signal"
	}
	return ""
}

// firstNew returns an entry that now has more often than old, or "".
func firstNew(old, now []string) string {
	count := map[string]int{}
	for _, entry := range old {
		count[entry]++
	}
	for _, entry := range now {
		if count[entry]--; count[entry] < 0 {
			return entry
		}
	}
	return ""
}

// onlyLogs is what a fix does where it can prove no way of returning a failure safe. That makes
// nothing worse, but must stay rare.
const onlyLogs = "logs a failure, and returns nil"

// silence tells how a function without findings still mishandles a failure, or returns "".
func silence(s sample, call string, now run) string {
	isExcused := s.mayLog[call] != "" || s.mayLog[anyCall] != ""
	mayLog := isExcused || call == fallback || release.MatchString(call)
	switch {
	case now.Crash != "":
		return "still crashes, and has no finding"
	case !now.returnsFailure() && !now.logsFailure():
		return "names no failure, and has no finding"
	case now.Result == "<nil>" && !mayLog:
		return onlyLogs
	default:
		return ""
	}
}
