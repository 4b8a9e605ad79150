// Package fft stands for an API that the catalogue lacks. Its success is not 0.
package fft

type Code int

const (
	Failed Code = iota
	OK
)

var next = OK

func Forward() Code { return next }
