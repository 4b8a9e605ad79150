package cleanup

import (
	"testing"
)

func TestReleaseIsNotReportedHere(t *testing.T) {
	defer release(nil)
	t.Log("a test may drop the status of a release")
}
