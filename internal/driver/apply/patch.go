package apply

import (
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// Patch returns changes as a patch for git apply, in the directory that show
// makes paths relative to.
func Patch(changes []Change, show func(path string) string) string {
	var b strings.Builder
	for _, c := range changes {
		from, to := patchName("a/"+show(c.Path)), patchName("b/"+show(c.Path))
		if c.Old == nil {
			from = "/dev/null"
		} else if c.New == nil {
			to = "/dev/null"
		}
		// It fails only for edits that overlap, or lie outside the text.
		patch, _ := udiff.ToUnified(from, to, string(c.Old), lineEdits(c.Old, c.New), udiff.DefaultContextLines)
		b.WriteString(patch)
	}
	return b.String()
}

func patchName(name string) string {
	if strings.ContainsAny(name, "\"\\\t\n") {
		return `"` + strings.NewReplacer(`"`, `\"`, `\`, `\\`, "\t", `\t`, "\n", `\n`).Replace(name) + `"`
	}
	if strings.Contains(name, " ") {
		return name + "\t" // which marks where the name ends
	}
	return name
}
