pkginclude_HEADERS = include/gtrace/roctx.h

pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = include/gtrace.pc

include/gtrace.pc: Makefile
	$(AM_V_GEN)$(MKDIR_P) include && printf '%s\n' 'includedir=$(includedir)' '' 'Name: gtrace' \
	    'Description: ROCTx annotations for programs without a ROCTx library' \
	    'Version: $(VERSION)' 'Cflags: -I$${includedir}' 'Libs: -ldl' >$@

CLEANFILES += include/gtrace.pc
