# Turns the addresses of calls and locks into text.
noinst_LIBRARIES += cli/sites/libsites.a
cli_sites_libsites_a_SOURCES = \
	cli/sites/extents.c cli/sites/extents.h \
	cli/sites/files.c cli/sites/files.h \
	cli/sites/resolver.c cli/sites/resolver.h \
	cli/sites/source.c cli/sites/source.h \
	cli/sites/symbols.c cli/sites/symbols.h
cli_sites_libsites_a_CFLAGS = $(AM_CFLAGS) $(LIBDW_CFLAGS) $(SANITIZE)

# Goes before $(cli_libs).
sites_libs = cli/sites/libsites.a common/libcommon.a $(LIBDW_LIBS) $(LIBELF_LIBS) $(IBERTY_LIBS) \
	$(UNISTRING_LIBS) -lpthread
