package backend

import (
	"errors"

	"corpus/binding"
	"corpus/contract"
)

type gpu struct{ q binding.Queue }

func (g gpu) Run() error { return g.q.Push() }

func (gpu) Name() (string, error) { return "", errors.New("nameless") }

func New() contract.Backend { return gpu{} }
