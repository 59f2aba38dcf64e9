# The bindings force this on. Only llama.cpp's command-line tools use it, and it is half the build.
set(LLAMA_BUILD_COMMON OFF)
