module example.test/examples

go 1.22
