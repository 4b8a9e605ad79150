package report

import "testing"

func TestMessageLinksEachRelatedPlace(t *testing.T) {
	r := sarifResult{Message: sarifText{Text: "it leaks"}}
	r.relate(sarifLocation{}, "bufs[0] is acquired here")
	r.relate(sarifLocation{}, "it is overwritten here")
	if want := "it leaks\n[bufs\\[0\\] is acquired here](1)\n[it is overwritten here](2)"; r.Message.Text != want {
		t.Errorf("the message is %q, want %q", r.Message.Text, want)
	}
	if a, b := r.Related[0], r.Related[1]; a.ID != 1 || b.ID != 2 || a.Message.Text != "bufs[0] is acquired here" {
		t.Errorf("the places are %+v", r.Related)
	}
}
