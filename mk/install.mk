# The libraries, the headers, ceria.pc, and the command with its manual.

BINDIR = $(PREFIX)/bin
LIBDIR = $(PREFIX)/lib
MANDIR = $(PREFIX)/share/man
INCLUDEDIR = $(PREFIX)/include

.PHONY: install uninstall
install: library command
	install -D $(COMMAND) '$(DESTDIR)$(BINDIR)/ceria'
	install -D -m 644 tools/ceria/ceria.1 '$(DESTDIR)$(MANDIR)/man1/ceria.1'
	for header in $(patsubst include/%,%,$(call under,include,%.h)); do \
	    install -D -m 644 include/$$header '$(DESTDIR)$(INCLUDEDIR)'/$$header || exit; done
	install -d '$(DESTDIR)$(LIBDIR)/pkgconfig'
	install -m 644 $(STATIC_LIBRARY) $(SHARED_LIBRARY) '$(DESTDIR)$(LIBDIR)'
	cp -P $(BUILD)/lib/$(SONAME) $(BUILD)/lib/libceria.so '$(DESTDIR)$(LIBDIR)'
	sed -e 's|@PREFIX@|$(PREFIX)|; s|@LIBDIR@|$(LIBDIR)|; s|@INCLUDEDIR@|$(INCLUDEDIR)|' \
	    -e 's|@VERSION@|$(VERSION)|; s|@BACKEND_LIBS@|$(call from_backends,LIBS)|' \
	    -e 's|@PROGRAM_FLAGS@|$(call from_backends,PROGRAM_FLAGS) $(SANITIZER_FLAGS)|' mk/ceria.pc.in >$(BUILD)/lib/ceria.pc
	install -m 644 $(BUILD)/lib/ceria.pc '$(DESTDIR)$(LIBDIR)/pkgconfig'

uninstall:
	rm -f '$(DESTDIR)$(BINDIR)/ceria' '$(DESTDIR)$(MANDIR)/man1/ceria.1'
	rm -rf '$(DESTDIR)$(INCLUDEDIR)/ceria'
	rm -f $(patsubst %,'$(DESTDIR)$(LIBDIR)/%',libceria.a libceria.so $(SONAME) $(notdir $(SHARED_LIBRARY)) \
	    pkgconfig/ceria.pc)
