package contract

// A Backend has no implementation in this package, which has no GPU code.
type Backend interface {
	Run() error
	Name() (string, error)
}
