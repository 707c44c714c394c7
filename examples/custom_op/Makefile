# Needs an installed Tenon. If pkg-config does not find it: PKG_CONFIG_PATH=PREFIX/lib/pkgconfig.

ifneq ($(MAKECMDGOALS),clean)
ifeq ($(shell pkg-config --exists tenon && echo found),)
$(error pkg-config cannot find Tenon: `make install` it, and add PREFIX/lib/pkgconfig to PKG_CONFIG_PATH)
endif
BINDIR := $(shell pkg-config --variable=bindir tenon)
TENON_CFLAGS := $(shell pkg-config --cflags tenon)
TENON_LIBS := $(shell pkg-config --libs tenon)
endif

CFLAGS ?= -O2 -Wall -Wextra
COMPILE = $(CC) $(CFLAGS) -Ibuild $(TENON_CFLAGS) $(filter %.c,$^) -o $@ $(TENON_LIBS)
KERNELS := kernels.c build/filters.c

.PHONY: all run check clean

all: build/denoise build/libfilters.so

run: all
	build/denoise
	$(BINDIR)/tenon run model.pte --plugin build/libfilters.so --profile

check: build/test
	build/test

clean:
	rm -rf build

build/filters.c: filters.yaml
	$(BINDIR)/tenon-gen $< -o build

# The same two sources, linked into a program and as a plugin.
build/denoise: main.c $(KERNELS)
	$(COMPILE)

build/libfilters.so: $(KERNELS)
	$(COMPILE) -fPIC -shared

build/test: test.c $(KERNELS)
	$(COMPILE) $$(pkg-config --cflags --libs check)
