package apply

import (
	"maps"
	"slices"

	"github.com/gpucheck/gpucheck/internal/driver/check"
)

// A draft is the tree with some fixes made, in memory. It does not change once it has its report.
type draft struct {
	files  map[string]editedFile // by path
	fixed  int                   // how many findings
	report *check.Report
	ids    map[*check.Finding]findingID // of the report's findings
}

type editedFile struct {
	Change
	isHelper bool
}

func newDraft(report *check.Report) *draft {
	d := &draft{files: map[string]editedFile{}, report: report, ids: map[*check.Finding]findingID{}}
	for i, f := range report.Findings {
		d.ids[f] = findingID(i + 1)
	}
	return d
}

func (d *draft) overlay() map[string][]byte {
	overlay := map[string][]byte{}
	for path, file := range d.files {
		overlay[path] = file.New
	}
	return overlay
}

// originals returns the findings that no fix has brought.
func (d *draft) originals() batch {
	return slices.DeleteFunc(slices.Sorted(maps.Values(d.ids)), func(id findingID) bool { return id == brought })
}

// findings returns those of a batch that are still there.
func (d *draft) findings(b batch) []*check.Finding {
	return slices.DeleteFunc(slices.Clone(d.report.Findings), func(f *check.Finding) bool {
		_, isInBatch := slices.BinarySearch(b, d.ids[f])
		return !isInBatch
	})
}

// fixable returns the part of a batch that is still there, and has a fix.
func (d *draft) fixable(b batch) batch {
	var part batch
	for _, f := range d.findings(b) {
		if f.Fix != nil {
			part = append(part, d.ids[f])
		}
	}
	slices.Sort(part)
	return part
}

// edit makes one round of fixes. It returns the next draft, without a report, and the
// findings whose fixes are in it. The others have to wait for the next round.
func (d *draft) edit(findings []*check.Finding) (next *draft, applied []*check.Finding, unparsable []harm) {
	helpers, later := d.report.HelperFiles(findings)
	byFile := map[string][]*check.Finding{}
	for _, finding := range findings {
		if later[finding] == nil {
			byFile[finding.Path] = append(byFile[finding.Path], finding)
		}
	}
	next = &draft{files: maps.Clone(d.files)}
	for _, path := range slices.Sorted(maps.Keys(byFile)) {
		old := byFile[path][0].Text
		text, done := splice(byFile[path])
		if err := parses(text); err != nil {
			unparsable = append(unparsable, syntaxErrors(done, err)...)
		}
		next.put(Change{path, old, tidy(old, text)}, false)
		applied = append(applied, done...)
	}
	for _, finding := range applied {
		if file := helpers[finding]; file != nil {
			next.put(Change{file.Path, file.Old, file.New}, true)
			if file.Replaces != nil {
				next.put(Change{file.Replaces.Path, file.Replaces.Text, nil}, false)
			}
		}
	}
	next.fixed = d.fixed + len(applied)
	return next, applied, unparsable
}

// put adds a change to those that its file has had.
func (d *draft) put(c Change, isHelper bool) {
	earlier, isEdited := d.files[c.Path]
	if isEdited {
		c.Old = earlier.Old
	}
	d.files[c.Path] = editedFile{c, isHelper || earlier.isHelper}
}

// textIn returns the text that the draft has for a file which a later one has edited.
func (d *draft) textIn(edited editedFile) []byte {
	if file, ok := d.files[edited.Path]; ok {
		return file.New
	}
	return edited.Old
}
