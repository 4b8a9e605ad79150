package heuristic

import "testing"

func TestGuesses(t *testing.T) {
	for name, test := range map[string]struct {
		guess   func(string) bool
		yes, no []string
	}{
		"MayStop":          {MayStop, []string{"Fatalf", "Panicw", "Exit"}, []string{"Exited", "Skipped", "Print"}},
		"Releases":         {Releases, []string{"Close", "freeAll", "shut_down"}, []string{"freeze", "getFreeMemory"}},
		"FlagsFailure":     {FlagsFailure, []string{"failed", "initFailed"}, []string{"failsafe", "done"}},
		"Probes":           {Probes, []string{"d.IsReady", "tryOpen"}, []string{"forget", "issue"}},
		"Visits":           {Visits, []string{"VisitDevices", "forEach"}, []string{"reach", "arrange"}},
		"Retries":          {Retries, []string{"retry", "maxRetries", "attempt"}, []string{"retrofit", "retrieve", "entry"}},
		"FallsBack":        {FallsBack, []string{"It falls\nback.", "best-effort", "returns (nil, nil)"}, []string{"it falls over", "nil"}},
		"Blames":           {Blames, []string{`"copy failed: %d"`, "could not copy"}, []string{"failsafe", "could be"}},
		"ExpectsFailure":   {ExpectsFailure, []string{"expected an error", "got %d, want 2", "unexpected success"}, []string{"unexpected failure", "must not fail"}},
		"MayExpectFailure": {MayExpectFailure, []string{"already open", "want 2"}, []string{"okra", "copy failed"}},
		"Informs":          {Informs, []string{"fmt.Println", "log.Debugf"}, []string{"log.Printf", "information"}},
		"GivesReason":      {GivesReason, []string{"// no cards", "// want none"}, []string{"//", "// want `x`", `/* want "x" */`}},
	} {
		for _, text := range test.yes {
			if !test.guess(text) {
				t.Errorf("%s(%q) is false", name, text)
			}
		}
		for _, text := range test.no {
			if test.guess(text) {
				t.Errorf("%s(%q) is true", name, text)
			}
		}
	}
}
