# Builds every .c file here into one program. If pkg-config does not find Ceria, add PREFIX/lib/pkgconfig to
# PKG_CONFIG_PATH.

CFLAGS ?= -O3

roots: $(wildcard *.c *.h *.cl)
	@pkg-config --print-errors ceria
	$(CC) $(CFLAGS) $(filter %.c,$^) $(shell pkg-config --silence-errors --cflags --libs ceria) -o $@
