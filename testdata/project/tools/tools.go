// Package tools has no GPU code but by what the project file teaches.
package tools

import (
	"errors"

	"example.test/project/fft"
	"example.test/project/pool"
)

func dropped() error {
	fft.Forward() // want `fft.Forward is not checked`
	return nil
}

func leaked() error {
	b := pool.Get()
	if fft.Forward() != fft.OK {
		return errors.New("no transform") // want `leaks b`
	}
	pool.Put(b)
	return nil
}

func correct() error {
	b := pool.Get()
	defer pool.Put(b)
	if fft.Forward() != fft.OK {
		return errors.New("no transform")
	}
	return nil
}
