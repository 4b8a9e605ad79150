#include "shim.h"

int hipSetDevice(int device);

int in_c_file(int device) {
	int status = hipSetDevice(device);
	return status;
}
