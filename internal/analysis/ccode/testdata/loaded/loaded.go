// Package loaded has no cgo. It loads a library that is built from its C file.
package loaded
