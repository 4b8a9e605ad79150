//go:build !unix

package apply

import (
	"io/fs"
	"os"
)

// takeOwner does nothing: here a new file takes its rights from its directory.
func takeOwner(*os.File, fs.FileInfo) error { return nil }
