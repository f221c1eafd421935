# Section 1 is listed with its commands, in cli/local.mk.
dist_man5_MANS = $(wildcard $(top_srcdir)/man/*.5)
dist_man8_MANS = $(wildcard $(top_srcdir)/man/*.8)
