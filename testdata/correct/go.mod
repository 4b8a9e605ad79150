module correct

go 1.22
