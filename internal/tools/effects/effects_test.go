package effects_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/testenv/corpustest"
	"github.com/gpucheck/gpucheck/internal/tools/effects"
)

func TestFilesAreUpToDate(t *testing.T) {
	dir := filepath.Join(corpustest.Root(), "internal", "catalog")
	for _, f := range catalog.Families() {
		text, err := effects.Write(f, corpustest.Get(t, dir, "families/"+f.ID+".txt"))
		if err != nil {
			t.Error(err)
			continue
		}
		corpustest.Golden(t, filepath.Join(dir, "effects", f.ID+".txt"), text)
	}
}

func TestLines(t *testing.T) {
	for line, want := range map[string]string{
		"":                                  "ncclCommInitRank work writes:0 open:ncclCommDestroy:*0",
		"opens-nothing ncclCommInitRank":    "ncclCommInitRank work writes:0",
		"query ncclSend ncclRecv":           "ncclSend query",
		"reads ncclRecv:0":                  "ncclRecv work",
		"normal ncclInProgress Send|Recv":   "ncclSend work normal:ncclInProgress",
		"normal ncclInProgress .":           "normal ncclInProgress",
		"protocol turn open ncclSend:last":  "ncclSend work open:turn:5",
		"protocol turn close ncclSend":      "protocol turn bracket",
		"protocol copy start ncclSend:0:5":  "ncclSend work start:copy:0:5",
		"protocol ncclMemFree on-host":      "protocol ncclMemFree object on-host",
		"uses-device Send|Recv except Recv": "ncclRecv work writes:0",
	} {
		text, err := effects.Write(catalog.ByID("nccl"), "title NCCL\n\n"+line)
		if !strings.Contains(text, "\n"+want+"\n") {
			t.Errorf("%q does not give %q: %v", line, want, err)
		}
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for line, want := range map[string]string{
		"protocol turn open ncclSned":        "no function matches ^(ncclSned)$",
		"protocol turn open ncclSend:6":      "no function has the operands of ncclSend:6",
		"protocol turn open ncclSend:x":      "no function has the operands of ncclSend:x",
		"protocol turn opens ncclSend":       "opens is neither a trait nor a verb",
		"protocol ncclFree open ncclSend:*0": "ncclFree is no function",
		"protocol":                           "it names no function",
		"waits ncclSend":                     `there is no line "waits"`,
		"normal ncclLater Send":              "ncclLater is no code",
		"wait nccl(":                         "missing closing )",
	} {
		_, err := effects.Write(catalog.ByID("nccl"), "title NCCL\n\n"+line)
		if err == nil || !strings.Contains(err.Error(), want) || !strings.HasPrefix(err.Error(), "families/nccl.txt: "+line) {
			t.Errorf("%q gives %v, want %s", line, err, want)
		}
	}
}
