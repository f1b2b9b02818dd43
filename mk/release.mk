# The tarball, and the two checks that need builds of their own.

TARBALL = $(BUILD)/ceria-$(VERSION).tar.gz

.PHONY: dist distcheck test-aarch64
# The latest commit, and nothing that only lies in the folder. One commit always gives the same bytes.
dist:
	@test -e .git || { echo 'make dist needs a git checkout.' >&2; exit 1; }
	@git diff --quiet HEAD || echo 'The tarball leaves out the changes that are not committed.' >&2
	@mkdir -p $(BUILD)
	git archive --prefix=ceria-$(VERSION)/ --output=$(TARBALL) HEAD

distcheck: dist $(BUILD)/backends.txt
	+test/build/release_check.sh $(BUILD) $(TARBALL)

# ---- The CPU backends on aarch64, under qemu-user ----

CROSS = $(BUILD)/aarch64
SYSROOT = $(abspath $(CROSS))/sysroot
QEMU = qemu-aarch64 -L $(SYSROOT)
CPU_BACKENDS = spe ppe cell
CROSS_TESTS = $(addprefix test-aarch64-,$(CPU_BACKENDS) fft)

$(SYSROOT)/unpacked:
	tools/sysroot $(SYSROOT) arm64 libc6-dev libcunit1-dev $(spe_PACKAGES) $(fft_PACKAGES)
	@touch $@

.PHONY: aarch64-programs $(CROSS_TESTS)
test-aarch64: $(CROSS_TESTS)

# One library holds all three, which saves two builds.
aarch64-programs: $(SYSROOT)/unpacked
	$(MAKE) CC='aarch64-linux-gnu-gcc --sysroot=$(SYSROOT)' BUILD=$(CROSS) ARCH=spe BACKENDS='$(CPU_BACKENDS)' \
	    library fft $(CROSS)/test/runtime

$(CPU_BACKENDS:%=test-aarch64-%): test-aarch64-%: aarch64-programs
	$(QEMU) $(CROSS)/test/runtime --backend $*

test-aarch64-fft: aarch64-programs command fft
	test/fft/cross_check.sh $(BUILD) $(QEMU) $(abspath $(CROSS))/bin/fft
