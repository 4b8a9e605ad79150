inline void wrapped(cl_command_queue q) { ::clFinish(q); }
