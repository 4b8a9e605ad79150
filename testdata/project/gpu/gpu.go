// Package gpu has the function that fixes are to call.
package gpu

import "fmt"

func Check(status int32) error {
	if status != 0 {
		return fmt.Errorf("status %d", status)
	}
	return nil
}
