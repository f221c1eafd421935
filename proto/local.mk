proto_sources = \
	proto/environment.h \
	proto/frame.c proto/frame.h
proto_generated = proto/gtrace.pb-c.c proto/gtrace.pb-c.h

noinst_LIBRARIES += proto/libproto.a
proto_libproto_a_SOURCES = $(proto_sources)
nodist_proto_libproto_a_SOURCES = $(proto_generated)
proto_libproto_a_CFLAGS = $(AM_CFLAGS) $(SANITIZE)

proto/gtrace.pb-c.c: proto/gtrace.proto
	$(AM_V_GEN)$(MKDIR_P) proto && $(PROTOC_C) -I$(top_srcdir) --c_out=. $(top_srcdir)/proto/gtrace.proto
proto/gtrace.pb-c.h: proto/gtrace.pb-c.c ;

BUILT_SOURCES += $(proto_generated)
CLEANFILES += $(proto_generated)
EXTRA_DIST += proto/gtrace.proto
