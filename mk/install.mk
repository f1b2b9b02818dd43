# The libraries and headers with their pkg-config and CMake files, the command, and the starter project.

BINDIR = $(PREFIX)/bin
LIBDIR = $(PREFIX)/lib
INCLUDEDIR = $(PREFIX)/include
DATADIR = $(PREFIX)/share
MANDIR = $(DATADIR)/man

STARTER_FILES = $(addprefix tools/starter/,main.c root.c Makefile CMakeLists.txt)
PACKAGE_FILES = pkgconfig/ceria.pc $(patsubst %,cmake/Ceria/Ceria%.cmake,Config ConfigVersion Sources)

blank := $() $()
# $(call quoted,TEXT): one word for the shell.
quoted = '$(subst ','\'',$1)'
staged = $(call quoted,$(DESTDIR)$1)
# $(call fill,NAME,TEXT): has sed put the text in place of @NAME@.
fill = -e $(call quoted,s|@$1@|$(subst |,\|,$(subst &,\&,$(subst \,\\,$2)))|)
for_pkg_config = $(subst $(blank),\ ,$(subst ',\',$1))

PACKAGE_VALUES = $(foreach name,PREFIX LIBDIR INCLUDEDIR,$(call fill,$(name),$(call for_pkg_config,$($(name))))) \
    $(call fill,LIBDIR_TO_INCLUDEDIR,$(shell realpath -m --relative-to=$(call staged,$(LIBDIR)) $(call staged,$(INCLUDEDIR)))) \
    $(call fill,VERSION,$(VERSION)) $(call fill,SONAME,$(SONAME)) $(call fill,BACKEND_LIBS,$(call from_backends,LIBS)) \
    $(call fill,PROGRAM_FLAGS,$(call from_backends,PROGRAM_FLAGS) $(SANITIZER_FLAGS))

# The package files record these, and a ~ that the shell has left alone would become a folder's name.
require_absolute_folders = $(foreach name,BINDIR LIBDIR INCLUDEDIR DATADIR MANDIR,$(if $(filter /%,$(firstword $($(name)))),,\
    $(error PREFIX and the folders under it must be absolute paths, but $(name) is '$($(name))')))

.PHONY: install uninstall
install: library command
	$(require_absolute_folders)
	install -D -t $(call staged,$(BINDIR)) $(COMMAND)
	install -D -m 644 -t $(call staged,$(MANDIR)/man1) tools/ceria/ceria.1
	install -D -m 644 -t $(call staged,$(DATADIR)/ceria/starter) $(STARTER_FILES)
	install -D -m 644 -t $(call staged,$(INCLUDEDIR)/ceria) $(wildcard include/ceria/*.h)
	install -D -m 644 -t $(call staged,$(INCLUDEDIR)/ceria/detail) $(wildcard include/ceria/detail/*.h)
	install -D -m 644 -t $(call staged,$(LIBDIR)) $(STATIC_LIBRARY) $(SHARED_LIBRARY)
	cp -P $(BUILD)/lib/$(SONAME) $(BUILD)/lib/libceria.so $(call staged,$(LIBDIR))
	install -D -m 644 -t $(call staged,$(LIBDIR)/pkgconfig) mk/ceria.specs
	@for file in $(PACKAGE_FILES); do text=$$(sed $(PACKAGE_VALUES) mk/$${file##*/}.in) && \
	    printf '%s\n' "$$text" | install -D -m 644 /dev/stdin $(call staged,$(LIBDIR))/$$file || exit; done

# It removes a folder of Ceria's own only if nothing else is in it, such as work on the starter.
uninstall:
	$(require_absolute_folders)
	rm -f $(call staged,$(BINDIR)/ceria) $(call staged,$(MANDIR)/man1/ceria.1)
	rm -f $(foreach file,$(notdir $(STARTER_FILES)),$(call staged,$(DATADIR)/ceria/starter/$(file)))
	rm -f $(foreach file,$(call under,include,%.h),$(call staged,$(INCLUDEDIR)/$(file:include/%=%)))
	rm -f $(foreach file,libceria.a libceria.so $(SONAME) $(notdir $(SHARED_LIBRARY)) $(PACKAGE_FILES) pkgconfig/ceria.specs,\
	    $(call staged,$(LIBDIR)/$(file)))
	@for folder in $(call staged,$(DATADIR)/ceria) $(call staged,$(INCLUDEDIR)/ceria) $(call staged,$(LIBDIR)/cmake/Ceria); \
	    do [ ! -d "$$folder" ] || find "$$folder" -type d -empty -delete || exit; done
