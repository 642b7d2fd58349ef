# For another system, name its compiler: make CC=aarch64-linux-gnu-gcc
LIBRARY = @LIBRARY@
CFLAGS ?= -O2 -Wall

# The program looks for the library in its own folder, as Windows always does.
BESIDE.so = -Wl,-rpath,'$$ORIGIN'
BESIDE.dylib = -Wl,-rpath,@loader_path

example: example.c hogdet.h $(LIBRARY)
	$(CC) $(CFLAGS) example.c $(LIBRARY:.dll=.lib) $(BESIDE$(suffix $(LIBRARY))) $(LDFLAGS) -o $@
