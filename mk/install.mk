# Installing, and the source archive.

PREFIX ?= /usr/local
BINDIR ?= $(abspath $(PREFIX))/bin
LIBDIR ?= $(abspath $(PREFIX))/lib
INCLUDEDIR ?= $(abspath $(PREFIX))/include

# Outside /usr, neither the loader nor pkg-config looks unless it is told to.
IS_SYSTEM_WIDE = $(filter /usr/%,$(LIBDIR))
RPATH_FLAG = -Wl,-rpath,$${libdir}
RPATH = $(if $(IS_SYSTEM_WIDE),,$(RPATH_FLAG))

PUBLIC_HEADERS = $(OPS_HEADER) $(filter-out \
	$(if $(filter 0,$(call has_header,dlpack/dlpack.h)),%/dlpack.h),$(wildcard include/tenon/*.h))

# $(call configure,FILE,DIRECTORY) installs packaging/FILE.in with its blanks filled.
configure = sed -e 's|@VERSION@|$(VERSION)|g; s|@SONAME@|$(SONAME)|g; s|@LIBS@|$(strip $(TN_LDLIBS))|g' \
	-e 's|@BINDIR@|$(BINDIR)|g; s|@LIBDIR@|$(LIBDIR)|g; s|@INCLUDEDIR@|$(INCLUDEDIR)|g; s|@RPATH@|$(RPATH)|' \
	packaging/$(1).in | install -D -m 644 /dev/stdin '$(DESTDIR)$(2)/$(1)'

.PHONY: install uninstall dist check-install

install: all ## install under PREFIX (/usr/local), staged in DESTDIR if that is set
	$(if $(word 2,$(PREFIX)),$(error PREFIX must not contain spaces, which pkg-config cannot pass on))
	install -D -t '$(DESTDIR)$(BINDIR)' $(BUILD)/tenon $(BUILD)/tenon-gen
	@install -D -m 644 -t '$(DESTDIR)$(INCLUDEDIR)/tenon' $(PUBLIC_HEADERS)
	install -D -m 644 -t '$(DESTDIR)$(LIBDIR)' $(BUILD)/libtenon.a
	install $(BUILD)/libtenon.so '$(DESTDIR)$(LIBDIR)/$(SONAME)'
	ln -sf $(SONAME) '$(DESTDIR)$(LIBDIR)/libtenon.so'
	@$(call configure,tenon.pc,$(LIBDIR)/pkgconfig)
	@$(call configure,tenon-static.pc,$(LIBDIR)/pkgconfig)
	@$(call configure,tenon-config.cmake,$(LIBDIR)/cmake/tenon)
	@$(call configure,tenon-config-version.cmake,$(LIBDIR)/cmake/tenon)
ifndef DESTDIR
	$(if $(IS_SYSTEM_WIDE),-ldconfig,@echo 'To use it: export PATH=$(BINDIR):$$PATH PKG_CONFIG_PATH=$(LIBDIR)/pkgconfig')
endif

uninstall: ## remove what `make install` installed
	rm -f $(foreach file,$(BINDIR)/tenon $(BINDIR)/tenon-gen $(addprefix $(LIBDIR)/, \
		libtenon.a libtenon.so $(SONAME) pkgconfig/tenon.pc pkgconfig/tenon-static.pc),'$(DESTDIR)$(file)')
	rm -rf '$(DESTDIR)$(INCLUDEDIR)/tenon' '$(DESTDIR)$(LIBDIR)/cmake/tenon'

dist: ## archive the latest commit as build/tenon-VERSION.tar.gz
	@mkdir -p $(BUILD)
	git archive --prefix=tenon-$(VERSION)/ -o $(BUILD)/tenon-$(VERSION).tar.gz HEAD

check-install: dist ## install from the archive and from git, and use each as a stranger would
	+tests/standalone/install.sh $(BUILD)/tenon-$(VERSION).tar.gz
	+tests/standalone/install.sh file://$(CURDIR) ISAS=baseline CFLAGS=-O0
