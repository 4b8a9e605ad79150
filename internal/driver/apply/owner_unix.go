//go:build unix

package apply

import (
	"io/fs"
	"os"
	"syscall"
)

// takeOwner gives a file the owner and group of another.
func takeOwner(file *os.File, of fs.FileInfo) error {
	if stat, ok := of.Sys().(*syscall.Stat_t); ok {
		return file.Chown(int(stat.Uid), int(stat.Gid))
	}
	return nil
}
