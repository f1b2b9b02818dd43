# The Makefile of an example's folder: hands the work, and the command line's variables, to the top one.

.PHONY: all
all:
	@$(MAKE) --no-print-directory -C ../.. $(notdir $(CURDIR))
