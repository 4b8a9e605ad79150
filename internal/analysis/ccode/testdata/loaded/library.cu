void start(void) {
	cudaSetDevice(0); // want `cudaSetDevice`
}
