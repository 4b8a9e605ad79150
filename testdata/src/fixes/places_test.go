package fixes

import (
	"testing"
)

func TestSetUp(t *testing.T) {
	setUp() // want `unchecked`
	t.Run("goroutine", func(*testing.T) {
		func() {
			setUp() // want `unchecked`
		}()
	})
}
