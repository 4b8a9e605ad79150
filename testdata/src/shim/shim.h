int in_c_file(int device);
